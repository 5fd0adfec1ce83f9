embed = executable('embed', 'embed.c', c_args: '-D_GNU_SOURCE', native: true)
roots = configuration_data()
roots.set_quoted('BUILD_TIME_ROOTS', ':'.join(cuda_roots))
configure_file(output: 'roots.h', configuration: roots)
sources += files('assemble.c', 'build.c', 'cache.c', 'cap.c', 'embedded.c', 'nvrtc.c', 'sass.c', 'sass_edit.c',
                 'sass_registers.c', 'toolkit.c', 'toolkit_check.c', 'unit.c')
sources += files('nvcc.c', 'nvcc_flags.c', 'ptxas_options.c', 'tuned/nvcc.c', 'tuned/ptxas.c', 'tuned/tuned.c')
