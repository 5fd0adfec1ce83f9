sources += files('graph.c', 'mesh.c', 'project.c', 'sequence.c', 'launch/contents.c', 'launch/element.c', 'launch/fields.c', 'launch/invocation.c')
embedded += files('euler.h')
