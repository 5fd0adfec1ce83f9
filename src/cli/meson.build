sources += files(
    'arguments.c',
    'cache.c',
    'capture.c',
    'commands.c',
    'data_gen.c',
    'compare.c',
    'devices.c',
    'dry_run.c',
    'export.c',
    'help.c',
    'list.c',
    'paths.c',
    'nvcc.c',
    'present.c',
    'run.c',
    'show.c',
)

version_source = vcs_tag(
    input: configure_file(input: 'version.c.in', output: 'version.c.tag',
                          configuration: {'VERSION': meson.project_version(), 'VCS_TAG': '@VCS_TAG@'}),
    output: 'version.c', fallback: 'unknown',
    command: ['git', '-C', meson.project_source_root(), '--git-dir=.git', 'describe', '--always', '--dirty',
              '--abbrev=12', '--exclude=*'])
main_sources = [files('main.c'), version_source]

# The registry is an object of its own, so that a test's executable can have other suites.
registry_template = files('../run/registry.c.in')
registry = {'DECLARATIONS': '', 'ENTRIES': ''}
foreach suite : suites
    registry += {'DECLARATIONS': registry['DECLARATIONS'] + 'extern const Suite @0@_suite;\n'.format(suite),
                 'ENTRIES': registry['ENTRIES'] + '&@0@_suite, '.format(suite)}
endforeach
cli_sources = main_sources + [configure_file(input: registry_template, output: 'registry.c', configuration: registry)]
