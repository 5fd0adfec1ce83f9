suites += 'nested'
sources += files(
    'contenders.c', 'counts.c', 'lists.c', 'modes.c', 'nested.c', 'runner.c', 'scenario.c', 'summary.c', 'table.c',
    'table_check.c', 'tune.c',
    'apps/amr.c', 'apps/bht.c', 'apps/graphs.c', 'apps/join.c', 'apps/launch_cost.c', 'apps/pre.c', 'apps/regx.c',
)
embedded += files(
    'arguments.h', 'forest.cu', 'forest.h', 'kernels.cuh', 'loops.cuh', 'worker.cuh',
    'modes/cdp.cu', 'modes/dtbl.cu', 'modes/flat.cu', 'modes/host.cu', 'modes/ideal.cu', 'modes/pieces.cuh',
    'modes/worklist.cu',
    'apps/amr.cu', 'apps/bfs.cu', 'apps/bht.cu', 'apps/clr.cu', 'apps/flame.h', 'apps/join.cu', 'apps/launch_cost.cu',
    'apps/pre.cu', 'apps/priority.h', 'apps/regx.cu', 'apps/sssp.cu',
)
