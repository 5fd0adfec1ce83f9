sources += files('coverage.c', 'export.c', 'latex.c', 'render.c', 'report.c', 'side_by_side.c', 'speedup.c', 'times.c')
