suites += 'sweep'
sources += files(
    'contenders.c', 'engine.c', 'engine_device.c', 'lanes.c', 'problem.c', 'schedules.c', 'sweep.c',
    'baselines/cusparse.c', 'baselines/formats.c',
    'spmm/check.c',
    'layouts/column_sorted.c',
    'report/findings.c', 'report/groups.c', 'report/summary.c',
    'work/pagerank.c', 'work/products.c', 'work/traversals.c',
)
# Host code that `sweep --emit` also ships: see portable/variant.h. Its headers go in `embedded`.
portable = files(
    'layouts/narrow.c',
    'portable/scheduled.c', 'portable/variant.c',
)
sources += portable
embedded += portable
embedded += files(
    'baselines/formats.cu',
    'products/instructions.cuh', 'products/numbers.cuh',
    'spmm/check.cu', 'spmm/check.h',
)
embedded += files('portable/scheduled.h', 'portable/variant.h')
embedded += files(
    'arguments.h', 'check.cu', 'driver.cuh', 'reduce.cu', 'traverse.cu',
    'layouts/column_sorted.cu', 'layouts/column_sorted.h', 'layouts/narrow.cu',
    'work/bfs.cu', 'work/frontier.cuh', 'work/pagerank.cu', 'work/spmm.cu', 'work/spmv.cu', 'work/sssp.cu', 'work/sum.cuh',
)
