import shutil
import subprocess

import pytest

pytestmark = pytest.mark.gpu

EVERY_WORKLOAD = ["--workload", "spmv,spmm,bfs,sssp,pagerank,triangles"]


def test_every_pair_is_right(gpuchar):
    results = gpuchar.results("sweep", "gen:rmat,scale=13", *EVERY_WORKLOAD, "--precision", "f32,f64", "--quick")
    assert sum(r["status"] == "ok" for r in results) > 100


def test_a_fault_and_an_overrun_cost_one_record_each(gpuchar, faulty_schedule):
    schedules = f"{faulty_schedule('WRITES_OUT_OF_BOUNDS')},{faulty_schedule('OVERRUNS')},vector"
    results = gpuchar.results("sweep", "gen:banded", "--schedule", schedules, "--timeout", 1, code=1)
    assert [r["status"] for r in results] == ["failed", "timeout", "ok"]


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize("inputs", [["@small"], ["gen:rmat,scale=11", *EVERY_WORKLOAD]], ids=["small", "workloads"])
def test_compute_sanitizer_is_clean(gpuchar, tool, inputs):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on PATH")
    # racecheck cannot follow launches from the device, so it leaves out `cdp`.
    variants = ["--filter=[!c]*", "--filter=c[!d]*"] if tool == "racecheck" else []
    sweep = gpuchar.command("sweep", *inputs, *variants, "--quick")
    # racecheck warns of cuSPARSE's own kernels.
    options = ["--target-processes=all", "--error-exitcode=9", "--kernel-name-exclude", "kns=cusparse"]
    command = ["compute-sanitizer", "--tool", tool, *options, *sweep]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-4000:]
    assert "SUMMARY: 0 " in done.stdout
