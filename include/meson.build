device_headers = files(
    'gpuchar/combine.cuh',
    'gpuchar/launch_turns.cuh',
    'gpuchar/model.cuh',
    'gpuchar/pipeline.cuh',
    'gpuchar/plan.cuh',
    'gpuchar/dtbl.cuh',
    'gpuchar/dtbl.h',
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
