sources += files('graph.c', 'mesh.c')
embedded += files('euler.h')
