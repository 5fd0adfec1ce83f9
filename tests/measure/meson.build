unit_tests += files('test_measure.c', 'test_statistics.c')
