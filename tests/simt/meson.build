# gpuchar with a fake driver: its driver.c comes first on the link line, so the library's is never pulled in.
if host_machine.cpu_family() == 'x86_64' and cc.get_id() == 'gcc' and find_program('g++', required: false).found()
    gpuchar_simt = executable(
        'gpuchar-simt', cli_sources, 'compile.c', 'driver.c', 'fiber.c', 'graphs.c', 'machine.c', 'streams.c',
        dependencies: core, export_dynamic: true,
        c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
        link_args: ['-fsanitize=address', '-Wl,--wrap=build_unit,--wrap=arena_module,--wrap=nvcc_installed'])
endif
