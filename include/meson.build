device_headers = files(
    'gpuchar/baseline.cuh',
    'gpuchar/combine.cuh',
    'gpuchar/launch_turns.cuh',
    'gpuchar/model.cuh',
    'gpuchar/pipeline.cuh',
    'gpuchar/plan.cuh',
    'gpuchar/dtbl.cuh',
    'gpuchar/dtbl.h',
    'gpuchar/dtbl_teams.cuh',
    'gpuchar/primitives.cuh',
    'gpuchar/queue.cuh',
    'gpuchar/schedules.cuh',
    'gpuchar/shared.h',
    'gpuchar/tiles.cuh',
)
schedule_headers = files('gpuchar/schedules/bins.h')
foreach name : ['batch', 'binned', 'cdp', 'children', 'claims', 'cuts', 'dtbl', 'group_mapped', 'lanes', 'merge_path',
                'nonzero_split', 'pool', 'row_blocks', 'rows', 'thread_mapped', 'vector', 'walk', 'work_oriented',
                'work_queue', 'work_stealing']
    schedule_headers += files('gpuchar/schedules' / name + '.cuh')
endforeach
embedded += device_headers + schedule_headers

# For find_package and pkg-config. Each finds the headers by a relative path, so an installation can be moved or staged.
foreach package : [['gpuchar.pc', 'pkgconfig'], ['gpucharConfig.cmake', 'cmake/gpuchar'],
                   ['gpucharConfigVersion.cmake', 'cmake/gpuchar']]
    package_dir = get_option('datadir') / package[1]
    to_headers = run_command('realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to',
                             get_option('prefix') / package_dir, get_option('prefix') / get_option('includedir'),
                             check: true).stdout().strip()
    configure_file(input: 'package' / package[0] + '.in', output: package[0], install_dir: package_dir,
                   configuration: {'VERSION': meson.project_version(), 'TO_HEADERS': to_headers})
endforeach
