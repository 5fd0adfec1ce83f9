sources += files('measure.c', 'search.c', 'statistics.c', 'timer.c', 'verdict.c')
embedded += files('timer.cu', 'timer_shared.h')
