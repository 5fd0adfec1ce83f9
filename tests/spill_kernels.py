"""Small kernels and their launch files, for the tests of spill."""

import json
from pathlib import Path

KERNELS = Path(__file__).parent / "spill/kernels"
STATIC = ("--arch", "sm_90", "--strategy", "cfg")
NO_PREDICTOR = {"GPUCHAR_NVDISASM": "/bin/false"}  # it takes half a second for each build
QUICKLY = NO_PREDICTOR | {"GPUCHAR_NVCC": "/nonexistent"}
PRAGMA = 'asm volatile(".pragma \\"enable_smem_spilling\\";");'
ARGUMENTS = [
    {"buffer": "f32", "count": 1 << 16, "range": [-1, 1]},
    {"type": "i32", "value": 4},
    {"buffer": "f32", "count": 1 << 20, "value": 0},
]


def moments(sums, bounds="", first=""):
    return f"""#include "{KERNELS}/moments.cuh"
extern "C" __global__ void {bounds} moments(const float *samples, int rows, float *out) {{
    {first}
    power_sums<{sums}>(samples, rows, out);
}}
"""


def write_launch(folder, text, suffix=".cu", **fields):
    (folder / f"kernel{suffix}").write_text(text)
    launch = {"schema": 1, "source": f"kernel{suffix}", "entry": "moments", "grid": 2, "block": 128}
    (folder / "kernel.launch.json").write_text(json.dumps(launch | {"arguments": ARGUMENTS} | fields))
    return folder / "kernel.launch.json"


def built(results):
    return {(r["variant"], r["params"]["regs"]): r["metrics"] for r in results if r["status"] == "ok"}


def skipped(results):
    return {(r["variant"], r["params"]["regs"]): r["reason"] for r in results if r["status"] == "skipped"}
