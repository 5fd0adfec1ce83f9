unit_tests += files('test_catalog.c', 'test_chain.c', 'test_curve.c', 'test_inference.c')
