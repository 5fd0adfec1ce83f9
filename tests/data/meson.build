unit_tests += files('test_csr.c', 'test_formats.c', 'test_generate.c', 'test_parsers.c', 'test_round_trip.c',
                    'test_tables.c')

# tests/data/fuzz builds these, with clang, and runs them. A file's suffix picks its parser.
foreach suffix : ['mtx', 'csv', 'gr', 'graph']
    executable(f'fuzz_@suffix@', 'fuzz_parser.c', c_args: f'-DFUZZED_NAME="input.@suffix@"',
               link_args: '-fsanitize=fuzzer', dependencies: core, build_by_default: false)
endforeach
