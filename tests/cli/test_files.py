"""A run's inputs are never overwritten, and never taken for what they were before an edit."""

import contextlib
import json
import os
import resource
import threading

import pytest

from cli.runs import results_in

EDGES = "0 1\n1 2\n"
LAUNCH = {"schema": 1, "source": "a.cu", "includes": ["headers"], "entry": "k", "grid": 1, "block": 32}
BUFFER = {"name": "x", "buffer": "u8", "file": "x.bin"}
USERS_CODE = {
    "schedule": ["sweep", "g.el", "--schedule", "a.cuh"],
    "workload": ["sweep", "g.el", "--workload", "a.cu", "--schedule", "thread-mapped"],
    "kernel": ["spill", "a.json"],
    "pipeline": ["pipeline", "a.cu", "--model", "kbk"],
}


@pytest.fixture
def folder(tmp_path):
    """Each source reaches deep.h through two includes, and stops there with an error, which costs no compiling."""
    files = {
        "g.el": EDGES,
        "a.cu": '#include "headers/near.h"\n',
        "a.cuh": '#define HEADER "headers/near.h"\n#include HEADER\n',
        "a.json": json.dumps(LAUNCH | {"arguments": [BUFFER]}),
        "b.cu": "#include <near.h>\n",
        "flagged.json": json.dumps(
            LAUNCH | {"source": "b.cu", "includes": [], "nvcc_flags": ["-Iheaders"], "arguments": []}
        ),
        "x.bin": "1234",
        "headers/near.h": '  #  include "deep.h"\n',
        "headers/deep.h": "#error first\n",
        "set/g.e": "1 2\n",
        "set/g.v": "1\n2\n",
        "set/g.properties": "graph.g.directed = true\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (["data", "info", "g.el"], "g.el"),
        (["data", "info", "g.el"], "set/../g.el"),
        (["data", "info", "g.el"], "soft"),
        (["data", "info", "g.el"], "hard"),
        (["data", "info", "soft"], "g.el"),
        (["data", "info", "set"], "set/g.e"),
        (["data", "info", "set/g.e"], "set/g.v"),
        (["latency", "--catalog", "x.bin"], "x.bin"),
        (["pipeline", "--config", "a.json"], "a.json"),
        (["spill", "a.json"], "x.bin"),
        (["spill", "a.json"], "a.cu"),
        (["spill", "flagged.json"], "headers/deep.h"),
        (["spill", "--init", "a.cu"], "a.cu"),
        (["sweep", "g.el", "--baseline", "a.cu"], "headers/deep.h"),
        *((command, "headers/deep.h") for command in USERS_CODE.values()),
    ],
)
def test_no_output_replaces_an_input(gpuchar, folder, command, output):
    (folder / "soft").symlink_to("g.el")
    os.link(folder / "g.el", folder / "hard")
    before = (folder / output).read_bytes()
    assert "an input of this run" in gpuchar.run(*command, "-o", output, "--force", code=2, cwd=folder).stderr
    assert (folder / output).read_bytes() == before


def test_other_outputs_keep_off_inputs_and_each_other(gpuchar, folder):
    assert "an input of this run" in gpuchar.run("pipeline", "a.cu", "--trace", "a.cu", code=2, cwd=folder).stderr
    (folder / "link").symlink_to("new")
    assert "would both write" in gpuchar.run("pipeline", "--trace", "link", "-o", "./new", code=2, cwd=folder).stderr
    with open(folder / "g.el", "a") as appended:
        gpuchar.run("data", "info", "g.el", code=2, cwd=folder, stdout=appended)
    assert (folder / "g.el").read_text() == EDGES


def test_a_file_written_into_a_folder_replaces_no_input(mock, folder):
    done = mock.run("mock", "--source", "a.cu", "--write", "headers/deep.h", code=1, cwd=folder)
    assert "an input of this run" in done.stderr and (folder / "headers/deep.h").read_text() == "#error first\n"


@pytest.mark.parametrize("command", USERS_CODE.values(), ids=USERS_CODE)
def test_resume_runs_again_after_an_included_file_is_edited(gpuchar, folder, command):
    def resume():
        done = gpuchar.run(*command, "--arch", "sm_90", "-o", "r.jsonl", "--resume", code=1, cwd=folder)
        return done.stderr, [result["reason"] for result in results_in(folder / "r.jsonl")]

    _, first = resume()
    (folder / "headers/deep.h").write_text("#error second\n")
    told, both = resume()
    assert len(both) == 2 * len(first) and "first" in both[0] and "second" in both[-1]
    assert "or the code that it runs, has changed" in told and "gpuchar: ," not in told


def test_unchanged_code_is_not_run_again_and_edited_code_can_be_compared(mock, gpuchar, folder):
    def resume(output):
        mock.run("mock", "./g.el", "--source", "a.cu", "-o", output, "--resume", cwd=folder)
        return results_in(folder / output)

    old = resume("old")
    assert resume("old") == old
    (folder / "headers/deep.h").write_text("// edited\n")
    new = resume("new")
    assert old[0]["input_hash"] != new[0]["input_hash"]
    assert old[0]["metrics"]["data_hash"] == new[0]["metrics"]["data_hash"]
    assert "input_hash changed" not in gpuchar.run("compare", "old", "new", cwd=folder).stdout


@contextlib.contextmanager
def being_rewritten(path):
    stop = threading.Event()

    def rewrite():
        with open(path, "r+b", buffering=0) as file:
            first = file.read(1)
            while not stop.wait(0.001):
                os.pwrite(file.fileno(), first, 0)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


def test_a_file_that_is_rewritten_while_it_is_read_is_refused(gpuchar, mock, folder):
    (folder / "g.el").write_text(EDGES * 400000)
    for cap in ("1G", "0"):
        with being_rewritten(folder / "g.el"):
            (result,) = gpuchar.results(
                "data", "info", "g.el", "--cache-dir", "c", "--cache-max", cap, code=1, cwd=folder
            )
        assert "g.el changed while it was read" in result["reason"]
    assert not list(folder.glob("c/datasets/*"))
    with being_rewritten(folder / "headers/deep.h"):
        results = mock.results("mock", "--source", "a.cu", "--case-ms", 100, code=1, cwd=folder)
    assert "changed while it was read" in results[-1]["reason"]


@pytest.mark.slow  # a sanitizer reserves more address space than any such limit
def test_running_out_of_memory_is_called_that(gpuchar, mock, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    (folder / "g.el").write_text("0 33000000\n")
    results = gpuchar.results("data", "info", "g.el", "--symmetrize", code=1, cwd=folder, preexec_fn=limit)
    assert "of host memory" in results[0]["reason"]
    (result,) = mock.results("mock", "--cases", "greedy", code=1, preexec_fn=limit)
    assert "ran out of memory" in result["reason"]


def test_a_full_device_is_told_once_by_its_cause(gpuchar, folder):
    with open("/dev/full", "w") as full:
        told = gpuchar.run("data", "info", folder / "g.el", "--format", "jsonl", stdout=full, code=1).stderr
    assert told == "gpuchar: cannot write to standard output: No space left on device\n"


def test_a_form_with_no_name_is_refused(gpuchar, folder):
    (folder / "forms").write_text("gpuchar-catalog 1\n{} add.s32 x,x,a;\n")
    assert (
        "forms: line 2: a form has no name" in gpuchar.run("latency", "--catalog", "forms", code=1, cwd=folder).stderr
    )
