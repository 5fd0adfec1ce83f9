"""Made-up records of one GPU, in the shapes that the latency suite writes. No figure here is a measurement."""

import made_up
from cli import runs

WMMA = "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32"
DRIVER = {"sm_count": 100, "sm_mhz": 1500, "memory_mhz": 2000, "memory_bus_bits": 5120, "l2_bytes": 50 << 20}
OPCODES = ["IADD3", "VIMNMX", "IMAD", "SHFL", "FADD", "FMNMX", "FMUL", "FFMA", "DADD", "DMUL", "DFMA"]
OPCODES += ["MUFU.SQRT", "HMMA.16816.F32"]
FORMS = {"div.s32": "int", "div.rn.f32": "special", "div.rn.f64": "special", "max.f64": "fp64", WMMA: "wmma"}


def result(benchmark, variant, value, opt=None, unit="cycles", **metrics):
    params = {} if opt is None else {"opt": opt}
    return made_up.result("latency", benchmark, variant, value, unit=unit, params=params, metrics=metrics)


def usual():
    """Every latency differs, so that a figure in the wrong place shows."""
    return [
        *(result("opcode", name, 10 + i, issue_cycles=1 + i / 4, pipe="alu") for i, name in enumerate(OPCODES)),
        *(result(FORMS[name], name, 100 + i, 3, issue_cycles=30 + i) for i, name in enumerate(FORMS)),
        result("int", "div.s32", 900, 0, issue_cycles=50),
        result("control", "bra.uni/taken", 9, 3, issue_cycles=3.2),
        result("memory", "shared", 23),
        result("memory", "texture", 88),
        result("memory", "l1", 32, capacity_bytes=244 << 10, line_bytes=128, ways_unknown="it is hashed"),
        result("memory", "l2", 280, line_bytes=128, sector_bytes=32, fetch_bytes=64, ways=16),
        result("memory", "dram", 660),
        result("bandwidth", "dram", 500, unit="us", gbps=2400, launch_us=2),
    ]


def slower():
    table = [[200 + 200 * ((sm + line) % 2) for line in range(4)] for sm in range(6)]
    parts = {"partitions": 2, "partition_of_sm": [0, 1] * 3, "partition_of_line": [0, 1] * 2}
    curve = [[1 << 20, 10], [1 << 22, 20]]
    tensor = "wgmma.mma_async{}.sync.aligned.m64n256k16.f32.bf16.bf16"
    return [
        result("register-banks", "two-in-one-bank", 2, banks=4),
        result(
            "instruction-cache", "level-0", 10, capacity_bytes=8 << 10, miss_cycles=9, curve=curve, straight_curve=curve
        ),
        result("instruction-cache", "level-1", 19, capacity_bytes=63 << 10, miss_cycles=30),
        result("tlb", "level-1", 12, reach_bytes=1 << 28),
        result("tlb", "whole-span", 12, curve=curve),
        result("l2-map", "atomic", 300, cycles_by_sm=table, near_cycles=200, far_cycles=400, **parts),
        result("peak", "fma.rn.f32", 5000, unit="us", tflops=60),
        result("peak", tensor.format(""), 5000, unit="us", tflops=800),
        result("peak", tensor.format(".sp"), 5000, unit="us", tflops=1500),
    ]


def save(path, results, gpu="GPU A", **driver):
    run = made_up.RUN | DRIVER | {"shared_per_sm_bytes": 228 << 10} | driver
    return runs.save(path, [record | {"gpu": gpu, "run_id": path.name} for record in [run, *results]])
