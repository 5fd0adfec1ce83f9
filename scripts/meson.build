# What `meson install` adds to the program itself.
package_folder = get_option('datadir') / 'gpuchar'
install_subdir('gpuchar_plot', install_dir: package_folder, exclude_directories: '__pycache__')

# The launcher finds the package by a relative path, so an installation can be moved or staged.
package_from_bindir = run_command('realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to',
                                  get_option('prefix') / get_option('bindir'), get_option('prefix') / package_folder,
                                  check: true).stdout().strip()
configure_file(input: 'gpuchar-plot.in', output: 'gpuchar-plot',
               configuration: {'PYTHON': get_option('python'), 'PACKAGE_FROM_BINDIR': package_from_bindir},
               install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')

custom_target('man-page', output: 'gpuchar.1', command: [gpuchar, 'help', '--man'], capture: true,
              install: true, install_dir: get_option('mandir') / 'man1')
custom_target('completion', output: 'gpuchar', command: [gpuchar, 'help', '--completion'], capture: true,
              install: true, install_dir: get_option('datadir') / 'bash-completion/completions')

install_headers(device_headers, subdir: 'gpuchar')
install_headers(schedule_headers, subdir: 'gpuchar/schedules')

if fetched_cuda in cuda_roots and fs.is_dir(fetched_cuda)
    install_subdir(fetched_cuda, install_dir: installed_cuda, strip_directory: true)
endif
