suites += 'nested'
sources += files(
    'nested.c',
    'apps/amr.c', 'apps/bht.c', 'apps/graphs.c', 'apps/join.c', 'apps/launch_cost.c', 'apps/pre.c', 'apps/regx.c',
    'apps/scenario.c',
    'report/crossings.c', 'report/summary.c',
    'run/contenders.c', 'run/counts.c', 'run/lists.c', 'run/modes.c', 'run/runner.c', 'run/settings.c', 'run/tune.c',
    'table/table.c', 'table/table_check.c',
)
embedded += files(
    'arguments.h',
    'apps/amr.cu', 'apps/bfs.cu', 'apps/bht.cu', 'apps/clr.cu', 'apps/flame.h', 'apps/join.cu', 'apps/launch_cost.cu',
    'apps/loops.cuh', 'apps/pre.cu', 'apps/priority.h', 'apps/regx.cu', 'apps/sssp.cu',
    'modes/cdp.cu', 'modes/dtbl.cu', 'modes/dtbl_blocks.cu', 'modes/flat.cu', 'modes/host.cu', 'modes/ideal.cu',
    'modes/kernels.cuh', 'modes/pieces.cuh', 'modes/worker.cuh', 'modes/worklist.cu',
    'table/forest.cu', 'table/forest.h',
)
