fake_cuda = []
if cupti_headers.length() > 0
    fake_cuda = shared_module('fake-cuda', 'fake_cuda.c', dependencies: [base_dependencies, cupti_headers],
                              link_args: '-Wl,-soname,libcuda.so.1', override_options: ['b_sanitize=none'])
endif
