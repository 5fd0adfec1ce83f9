sources += files('capture.c', 'collect.c')

capture_folder = get_option('libdir') / 'gpuchar'
capture_places = configuration_data()
capture_places.set_quoted('INSTALLED_FROM_BINDIR', run_command(
    'realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / capture_folder, check: true).stdout().strip())
configure_file(output: 'places.h', configuration: capture_places)

cupti_headers = []
foreach root : cuda_roots
    foreach folder : [cuda_include, root / 'include', root / 'extras/CUPTI/include']
        if cupti_headers.length() == 0 and fs.is_file(folder / 'cupti.h')
            cupti_headers += declare_dependency(compile_args: folder == '/usr/include' ? [] : ['-isystem', folder])
        endif
    endforeach
endforeach

# It is loaded into users' programs, so it takes only what it needs of ours, shows none of it, and is never sanitized.
capture_library = []
if cupti_headers.length() > 0
    capture_library = shared_library(
        'gpuchar-capture', 'image.c',
        'library/inject.c', 'library/kernels.c', 'library/launch.c', 'library/memory.c', 'library/modules.c',
        '../base/error.c', '../base/file.c', '../base/hash.c', '../base/json.c', '../base/memory.c', '../base/names.c',
        '../base/protect.c', '../base/text.c', '../compile/ptxas_options.c', '../gpu/driver.c', '../gpu/driver_check.c',
        '../regdem/ptx/mangling.c',
        '../regdem/ptx/module.c', '../regdem/ptx/signature.c', '../regdem/ptx/splice.c', '../regdem/ptx/tokens.c',
        include_directories: includes, dependencies: [base_dependencies, cupti_headers], gnu_symbol_visibility: 'hidden',
        override_options: ['b_sanitize=none'], install: true, install_dir: capture_folder)
endif
custom_target('capture-library', output: 'library.stamp', command: ['touch', '@OUTPUT@'], depends: capture_library)
