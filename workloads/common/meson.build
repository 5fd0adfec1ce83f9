sources += files('graph.c', 'mesh.c', 'project.c')
embedded += files('euler.h')
