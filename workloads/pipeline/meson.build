suites += 'pipeline'
sources += files(
    'app.c', 'config.c', 'contenders.c', 'engine.c', 'execution.c', 'mapping.c', 'precompile.c', 'program.c', 'suite.c',
    'summary.c', 'trace.c',
    'apps/cfd.c', 'apps/imaging.c', 'apps/ldpc.c', 'apps/raster.c', 'apps/render.c', 'apps/reyes.c',
    'models/dynamic.c', 'models/kbk.c', 'models/persistent.c',
    'tuner/local_search.c', 'tuner/tuner.c',
)
embedded += files(
    'device/batch.cuh', 'device/dynamic.cu', 'device/layout.h', 'device/models.cu', 'device/persistent.cuh',
    'device/queues.cuh', 'device/seed.cuh', 'device/shape.cu', 'device/stages.cuh', 'device/support.cu',
    'apps/built_in.cuh', 'apps/cfd.cu', 'apps/cfd.h', 'apps/face.cu', 'apps/imaging.cuh', 'apps/imaging.h',
    'apps/ldpc.cu', 'apps/ldpc.h', 'apps/portable.h', 'apps/pyramid.cu', 'apps/raster.cu', 'apps/raster.h',
    'apps/reyes.cu', 'apps/reyes.h', 'apps/screen.h',
)
