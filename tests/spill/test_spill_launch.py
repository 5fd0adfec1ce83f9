"""Launch files: what is refused, and what --init writes."""

import json
import shutil

import pytest

from spill_kernels import QUICKLY

SOURCE = """
__constant__ float bias[2];
extern "C" __global__ void scale(int count, float factor, float *data) {
    if (threadIdx.x < count)
        data[threadIdx.x] = data[threadIdx.x] * factor + bias[1];
}
"""
COUNT = {"type": "i32", "value": 32}
FACTOR = {"type": "f32", "value": 2}
DATA = {"buffer": "f32", "count": 32, "range": [0, 1]}
LAUNCH = {
    "schema": 1,
    "source": "scale.cu",
    "entry": "scale",
    "grid": 1,
    "block": 32,
    "arguments": [COUNT, FACTOR, DATA],
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "scale.cu").write_text(SOURCE)
    (tmp_path / "five.bin").write_bytes(bytes(5))
    return tmp_path / "launch.json"


def nested(depth):
    return {"fields": [nested(depth - 1)]} if depth else COUNT


def only(argument):
    return {"arguments": [argument]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema": 2, "future": 1}, "schema: 2 is newer"),
        ({"schema": "1"}, "schema: not a version number"),
        ({"blocks": 1}, "blocks: no such field"),
        ({"source": "absent.cu"}, "source: "),
        ({"entry": 3}, "entry: give"),
        ({"includes": ["absent"]}, "includes[0]: "),
        ({"defines": ["-DN=1"]}, "defines[0]: must be"),
        ({"grid": [1, 70000]}, "grid[1]: must be a whole number from 1 to 65535"),
        ({"block": [32, 33]}, "block: has 1056 threads"),
        ({"dynamic_shared_bytes": 0.5}, "dynamic_shared_bytes: must be"),
        ({"constants": {"bias": {"type": "f32"}}}, "constants.bias.value: missing"),
        (only(7), "arguments[0]: must be an object"),
        (only({"type": "int", "value": 1}), "arguments[0].type: must be one of"),
        (only({"type": "u8", "value": 256}), "arguments[0].value: 256 is not a value of u8"),
        (only({"type": "i64", "value": 2**53 + 1}), "arguments[0].value: JSON rounds"),
        (only({"type": "f32", "count": 10**6, "value": 1}), "arguments[0]: over 64"),
        (only({"buffer": "f32"}), "arguments[0].count: missing"),
        (only({**DATA, "range": [1, 0]}), "arguments[0].range: must be two finite"),
        (only({**DATA, "value": 0}), "arguments[0]: has both"),
        (only({"buffer": "i32", "values": [1, None]}), "arguments[0].values[1]: must be a number"),
        (only({"buffer": "f32", "file": "five.bin"}), "has 5 bytes"),
        (only({"buffer": "u8", "file": "five.bin", "count": 6}), "arguments[0].count: is 6"),
        (only({"buffer": "i32", "count": 1, "relative_tolerance": 1}), "relative_tolerance: only f32"),
        (only({"fields": [COUNT, {**COUNT, "valeu": 1}]}), "arguments[0].fields[1].valeu: no such field"),
        (only({"pointer": "absent"}), "arguments[0].pointer: must be the name"),
        ({"memory": [DATA]}, "memory[0].name: each buffer"),
        ({"memory": [{**DATA, "name": "a"}]} | only({"pointer": "a", "offset": 129}), "offset: must be a whole number"),
        ({"memory": [{**DATA, "name": name, "address": 64} for name in "ab"]}, "memory[1].address: must lie above"),
        ({"nvcc_flags": [3]}, "nvcc_flags: must be a list of strings"),
        ({"ptxas_options": ["-O2"]}, "ptxas_options: is for PTX"),
        ({"keep_launch": 1}, "keep_launch: must be true or false"),
        (only(nested(20)), "nested more than 16 deep"),
    ],
)
def test_a_bad_field_is_named(gpuchar, path, change, message):
    path.write_text(json.dumps({**LAUNCH, **change}))
    assert message in gpuchar.run("spill", path, "--dry-run", code=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        (json.dumps(LAUNCH)[:-3], "line 1: not valid JSON; it ends too soon"),
        ('{\n"schema": 1,\n// why\n}', "line 3"),
        ("[" * 5000, "nested too deeply"),
        ("[]", "must be an object"),
        ("{}", "schema: missing"),
        ('{"schema": 1, "grid": 1, "grid": 2}', "grid: given twice"),
    ],
    ids=["empty", "cut", "comment", "deep", "list", "bare", "twice"],
)
def test_a_damaged_file_is_explained(gpuchar, path, text, message):
    path.write_text(text)
    assert message in gpuchar.run("spill", path, "--dry-run", code=1).stderr


def test_a_file_saved_on_windows_reads_the_same(gpuchar, path):
    path.write_text(json.dumps(LAUNCH, indent=2))
    clean = gpuchar.run("spill", path, "--dry-run").stdout
    path.write_text(json.dumps(LAUNCH, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert gpuchar.run("spill", path, "--dry-run").stdout == clean


def test_a_launch_must_fit_its_kernel(gpuchar, path):
    (path.parent / "host.cu").write_text("#include <iostream>\n" + SOURCE)
    mistakes = {
        "arguments: there are 2, but scale takes 3": {"arguments": [COUNT, FACTOR]},
        "arguments[1]: the kernel takes f32": {"arguments": [COUNT, COUNT, DATA]},
        "arguments[2]: has 4 bytes": {"arguments": [COUNT, FACTOR, FACTOR]},
        "constants.bais: ": {"constants": {"bais": FACTOR}},
        "constants.bias: has 12 bytes": {"constants": {"bias": {**FACTOR, "count": 3}}},
        "dynamic_shared_bytes: sm_90 has room": {"dynamic_shared_bytes": 300000},
        "entry: shift is not": {"entry": "shift"},
        "nvcc -ptx -arch=sm_90": {"source": "host.cu"},
    }
    paths = [path.parent / f"{number}.json" for number in range(len(mistakes))]
    for file, change in zip(paths, mistakes.values(), strict=True):
        file.write_text(json.dumps({**LAUNCH, **change}))
    results = gpuchar.results("spill", *paths, "--arch", "sm_90", code=1, env=QUICKLY)
    reasons = {r["input"]: r["reason"] for r in results}
    for number, message in enumerate(mistakes):
        assert message in reasons[str(number)]


def test_init_writes_a_launch_that_runs(gpuchar, root, tmp_path):
    shutil.copy(root / "examples/spill/pool.cu", tmp_path)
    command = ("spill", "--init", "pool.cu", "--entry", "pool<8>", "-D", "UNUSED=1", "--arch", "sm_90")
    gpuchar.run(*command, cwd=tmp_path, env=QUICKLY)
    launch = json.loads((tmp_path / "pool.launch.json").read_text())
    assert (launch["source"], launch["entry"], launch["defines"]) == ("pool.cu", "pool<8>", ["UNUSED=1"])
    assert launch["constants"]["position_weights"]["count"] == 16
    table, *others = launch["arguments"]
    assert [(a["name"], a.get("buffer"), a.get("type")) for a in table["fields"] + others] == [
        ("rows", "f32", None),
        ("row_count", None, "i32"),
        ("bags", None, "i32"),
        ("bag_size", None, "i32"),
        ("members", "i32", None),
        ("pooled", "f32", None),
    ]
    [default] = gpuchar.results("spill", tmp_path / "pool.launch.json", "--arch", "sm_90", "--filter", "default")
    assert default["benchmark"] == "pool<8>"
    assert "overwrites nothing" in gpuchar.run(*command, cwd=tmp_path, code=1).stderr


def test_init_finds_a_lone_kernel_and_takes_the_files_either_way(gpuchar, path):
    gpuchar.run("spill", path.parent / "scale.cu", "--init", path, "--arch", "sm_90")
    assert json.loads(path.read_text())["entry"] == "scale"
    assert "--init" in gpuchar.run("spill", path.parent / "scale.cu", code=2).stderr
