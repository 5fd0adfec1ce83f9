unit_tests += files('test_csr.c', 'test_formats.c', 'test_generate.c', 'test_parsers.c', 'test_round_trip.c',
                    'test_tables.c')
