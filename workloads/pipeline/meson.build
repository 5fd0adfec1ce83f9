suites += 'pipeline'
sources += files(
    'app.c', 'audit.c', 'config.c', 'contenders.c', 'describe.c', 'engine.c', 'execution.c', 'kernels.c',
    'limits.c', 'mapping.c', 'precompile.c', 'program.c', 'schedule.c', 'suite.c', 'summary.c', 'trace.c',
    'apps/cfd.c', 'apps/imaging.c', 'apps/ldpc.c', 'apps/raster.c', 'apps/render.c', 'apps/reyes.c',
    'emit/emit.c', 'models/dynamic.c', 'models/kbk.c', 'models/persistent.c', 'plain/plain.c',
    'tuner/local_search.c', 'tuner/tuner.c',
)
embedded += files(
    'device/batch.cuh', 'device/chain.cuh', 'device/dynamic.cu', 'device/fills.cuh', 'device/layout.h',
    'device/models.cu', 'device/persistent.cuh', 'device/pushes.cuh', 'device/queues.cuh', 'device/seed.cuh',
    'device/shape.cu', 'device/stages.cuh', 'device/support.cu', 'device/wiring.h',
    'apps/bands.cuh', 'apps/built_in.cuh', 'apps/cfd.cu', 'apps/cfd.cuh', 'apps/cfd.h', 'apps/face.cu',
    'apps/imaging.cuh', 'apps/imaging.h', 'apps/ldpc.cu', 'apps/ldpc.cuh', 'apps/ldpc.h', 'apps/portable.h',
    'apps/pyramid.cu', 'apps/raster.cu', 'apps/raster.cuh', 'apps/raster.h', 'apps/reyes.cu', 'apps/reyes.cuh',
    'apps/reyes.h', 'apps/screen.h', 'apps/windows.cuh',
    'emit/project/api.cu', 'emit/project/api.h', 'emit/project/check.cu', 'emit/project/launches.cuh',
    'emit/project/readme.md', 'emit/project/state.cuh', 'emit/project/table.h', 'emit/project/targets.cmake',
    'plain/cfd.cu', 'plain/face.cu', 'plain/layout.h', 'plain/ldpc.cu', 'plain/lists.cuh', 'plain/pyramid.cu',
    'plain/raster.cu', 'plain/reyes.cu',
)
