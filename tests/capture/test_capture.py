"""gpuchar capture, on a fake driver and on a GPU."""

import array
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SAVED = {"aliased", "spanned", "linked", "variables", "growing", "summed"}
LIMITS = ("--top", 9, "--max-size", "1MiB")


@pytest.fixture(scope="module")
def images(nvcc, tmp_path_factory):
    """cases.cu as each kind of thing that a program can load."""
    folder = tmp_path_factory.mktemp("images")
    flags = ["-arch=sm_90", "-lineinfo", "-maxrregcount=40", "-fatbin", "--keep"]
    subprocess.run([nvcc.path, *flags, HERE / "cases.cu"], cwd=folder, check=True)
    tools = Path(nvcc.path).resolve().parent
    (folder / "bare.ptx").write_text(re.sub(r"\.(loc|file)\s.*", "", (folder / "cases.ptx").read_text()))
    subprocess.run([tools / "ptxas", "-arch=sm_90", "bare.ptx", "-o", "bare.cubin"], cwd=folder, check=True)
    pack = ["--create=lz4.fatbin", "--image3=kind=ptx,sm=80,file=cases.ptx", "--compress-mode=speed"]
    subprocess.run([tools / "fatbinary", *pack], cwd=folder, check=False)  # that flag came with CUDA 12.8
    shutil.copy(next(folder.glob("cases*.cubin")), folder / "lines.cubin")
    return folder


@pytest.fixture
def capture(gpuchar, images, tmp_path):
    driver = gpuchar.path.parent / "tests/capture/libfake-cuda.so"
    if not driver.is_file():
        pytest.skip("this build has no CUPTI headers")

    def run(*flags, image="cases.fatbin", code=7, **env):
        if not (images / image).is_file():
            pytest.skip(f"this toolkit cannot make {image}")
        program = (sys.executable, HERE / "fake_program.py", driver, images / image)
        env["GPUCHAR_CUPTI"] = driver
        return gpuchar.run("capture", "-o", tmp_path / "out", *flags, "--", *program, code=code, env=env)

    return run


def launches(folder):
    return {path.name.split(".")[0]: json.loads(path.read_text()) for path in folder.glob("*.launch.json")}


def row(done, kernel):
    return next(line for line in done.stderr.splitlines() if line.startswith(kernel))


def check_cases(done, folder):
    assert done.stdout == "no error 13\n"
    found = launches(folder)
    assert set(found) == SAVED
    assert "--max-size is 1" in row(done, "large") and "CUDA graph" in row(done, "graphed")

    source, target, scale, shift, letter = found["aliased"]["arguments"]
    [pool] = found["aliased"]["memory"]
    assert [(p["pointer"], p["offset"]) for p in (source, target)] == [(pool["name"], 400), (pool["name"], 528)]
    assert (float(scale["value"]), shift["value"], letter["value"]) == (0.1, -1.5, ord("q"))
    assert pool["buffer"] == "i32"
    assert array.array("i", (folder / pool["file"]).read_bytes()).tolist() == list(range(1024))

    count, begin, end, tag = found["spanned"]["arguments"][0]["fields"]
    assert (count["values"][0], tag["values"][0] % 256) == (1024, 7)
    assert end.get("offset") == 4096 if end["pointer"] == begin["pointer"] else "offset" not in end
    assert sum(buffer.get("pointers", False) for buffer in found["linked"]["memory"]) == 2
    assert "pointer" in found["variables"]["constants"]["table"]["fields"][1]
    assert [buffer["variable"] for buffer in found["variables"]["memory"] if "variable" in buffer] == ["totals"]
    assert (found["growing"]["grid"], found["growing"]["block"]) == ([2, 1, 1], [128, 1, 1])
    assert found["summed"]["memory"][0]["scaled_tolerance"] > 0 and "scaled_tolerance" not in pool
    assert not (folder / ".staging").exists()


def test_each_way_to_reach_memory_is_saved_or_explained(gpuchar, capture, tmp_path):
    done = capture(*LIMITS)
    check_cases(done, tmp_path / "out")
    assert re.findall(r"^(\w+) +0\.\d+ ", done.stderr, re.MULTILINE)[:3] == ["growing", "aliased", "spanned"]
    assert row(done, "growing").split()[1:5] == ["0.120", "25.5", "3", "12"]
    assert launches(tmp_path / "out")["aliased"]["ptxas_options"] == ["-maxrregcount=40"]
    static = ("--arch", "sm_90", "--filter", "default")
    results = gpuchar.results("spill", tmp_path / "out", *static, env={"GPUCHAR_NVDISASM": "/bin/false"})
    assert {r["benchmark"] for r in results if r["status"] == "ok"} == SAVED


@pytest.mark.parametrize("image", ["lz4.fatbin", "lines.cubin", "cases.ptx"])
def test_ptx_is_found_in_every_kind_of_image(capture, tmp_path, image):
    check_cases(capture(*LIMITS, image=image), tmp_path / "out")
    assert re.findall(r"\.entry (\w+)", (tmp_path / "out/linked.ptx").read_text()) == ["_Z6linkedPK4NodePi"]


def test_a_kernel_with_no_ptx_is_listed_with_the_cure(capture, tmp_path):
    assert "compile it with -arch=sm_90" in row(capture(image="bare.cubin"), "aliased")
    assert not launches(tmp_path / "out")


def test_only_the_top_kernels_keep_their_memory(capture, tmp_path):
    assert "--top keeps 2" in row(capture("--top", 2), "linked")
    assert set(launches(tmp_path / "out")) == {"growing", "aliased"}
    assert len(list((tmp_path / "out/memory").iterdir())) == 1  # the two share it
    assert "overwrites nothing" in capture(code=2).stderr


def test_kernel_and_skip_choose_the_launch(capture, tmp_path):
    done = capture("--kernel", "gr*", "--kernel", "linked", "--skip", 2)
    assert [launch["grid"][0] for launch in launches(tmp_path / "out").values()] == [50]
    assert "--skip" in row(done, "linked")


def test_a_cupti_that_refuses_is_reported_and_the_program_still_runs(capture):
    done = capture(FAKE_PROFILER=1)
    assert done.stdout == "no error 13\n" and "no other profiler" in done.stderr


def test_a_program_that_is_missing_killed_or_idle(gpuchar, capture, tmp_path):
    def run(*program, code, cupti=os.devnull):
        return gpuchar.run("capture", "-o", tmp_path, "--", *program, code=code, env={"GPUCHAR_CUPTI": cupti}).stderr

    assert "cannot run" in run(tmp_path / "absent", code=1)
    assert "launched no kernel" in run("true", code=0)
    run("sh", "-c", "kill -TERM $$", code=128 + 15)
    assert "nvidia-cuda-cupti" in run("true", code=3, cupti="/nonexistent")


@pytest.mark.gpu
def test_captured_launches_run_again_on_a_gpu(gpuchar, nvcc, gpus, tmp_path):
    subprocess.run([nvcc.path, "-arch=" + gpus[0]["arch"], HERE / "cases.cu", "-o", tmp_path / "cases"], check=True)
    done = gpuchar.run("capture", "-o", tmp_path / "out", *LIMITS, "--", tmp_path / "cases", code=7)
    assert done.stdout == subprocess.run([tmp_path / "cases"], capture_output=True, text=True, check=False).stdout
    check_cases(done, tmp_path / "out")
    results = gpuchar.results("spill", tmp_path / "out", "--quick")
    assert {r["benchmark"] for r in results if r["status"] == "ok" and r["value"] > 0} == SAVED
