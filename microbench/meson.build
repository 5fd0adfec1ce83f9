suites += 'latency'
sources += files(
    'export/accel_sim.c', 'forms/bench.c', 'forms/catalog.c', 'forms/chain.c', 'forms/form.c', 'forms/instructions.c',
    'forms/modules.c', 'forms/opcode_counts.c', 'forms/probe.c', 'forms/steps.c', 'memory/bandwidth.c',
    'memory/chase.c', 'memory/contention.c', 'memory/curve.c', 'memory/geometry.c', 'memory/hierarchy.c',
    'memory/l2_map.c', 'memory/partitions.c', 'memory/tlb.c', 'report/cells.c', 'report/forms_table.c',
    'report/machine.c', 'report/side_by_side.c', 'report/summary.c', 'sm/instruction_cache.c', 'sm/opcodes.c',
    'sm/peak.c', 'sm/pipes.c', 'sm/register_banks.c', 'suite.c',
)
embedded += files(
    'catalog/blackwell.txt', 'catalog/cooperative.txt', 'catalog/float.txt', 'catalog/integer.txt',
    'catalog/memory.txt', 'catalog/opcodes.txt', 'catalog/peak.txt', 'catalog/tensor.txt', 'export/gpgpusim.config',
    'export/trace.config', 'layout.h', 'memory/atomics.cu', 'memory/bandwidth.cu', 'memory/chase.cu',
    'memory/loads.cuh',
)
