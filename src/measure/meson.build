sources += files('statistics.c', 'timer.c', 'timing.c')
embedded += files('timer.cu', 'timer_shared.h')
