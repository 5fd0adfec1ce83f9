sources += files('arena.c', 'compile.c', 'driver.c', 'driver_check.c', 'gpu.c', 'monitor.c', 'target.c')
embedded += files('portable.h')
