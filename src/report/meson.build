sources += files('coverage.c', 'export.c', 'latex.c', 'render.c', 'report.c', 'speedup.c', 'times.c')
