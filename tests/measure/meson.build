unit_tests += files('test_statistics.c')
