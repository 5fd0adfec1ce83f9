"""Chained and dense stages, the plain baseline, sweeps over sizes, and emitted projects."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELAY = HERE / "relay.cu"
TREES = HERE / "trees.cu"
EXAMPLE = HERE.parent.parent / "examples" / "pipeline" / "collatz.cu"
ROOTS = EXAMPLE.with_name("roots.cu")
UNTUNED = ("--tune-seconds", 0)
RELAY_ITEMS = [9, 18, 9, 18]


def field(result, name):
    return [stage[name] for stage in result["metrics"]["stages"]]


def saved(folder, file, **mappings):
    path = folder / "saved.json"
    path.write_text(json.dumps({"version": 1, "pipelines": {file.name: mappings}}))
    return path


def fused(sms, *names, blocks=1):
    return {
        "model": "fused",
        "sms": sms,
        "blocks": blocks,
        "stages": [{"name": n, "batch": 4, "keep": 0} for n in names],
    }


def in_order(*names, **flags):
    return {"model": "kbk-graph", "rounds": 2, **flags, "stages": [{"name": n, "blocks": 1, "batch": 4} for n in names]}


@pytest.mark.slow
def test_a_chain_runs_the_same_items_with_no_queue(simt):
    results = simt.results("pipeline", RELAY, "--model", "kbk,hybrid", *UNTUNED)
    queued, chained = sorted(results, key=lambda result: result["variant"], reverse=True)
    assert field(queued, "items") == field(chained, "items") == RELAY_ITEMS
    assert (field(queued, "kept_items"), field(chained, "kept_items")) == ([0, 0, 0, 0], [0, 18, 0, 18])
    assert field(chained, "peak_queue_depth") == [0, 0, 9, 0]
    assert (queued["metrics"]["launches"], chained["metrics"]["launches"]) == (7, 2)


@pytest.mark.slow
def test_kbk_follows_a_fused_group_whose_blocks_are_cut_to_fit(simt, tmp_path):
    mapping = {"groups": [fused(2, "Start", "Lap", blocks=8), in_order("Pack", "Sum", chained=True)]}
    arguments = ("--model", "hybrid", "--config", saved(tmp_path, RELAY, hybrid=mapping), *UNTUNED)
    [result] = simt.results("pipeline", RELAY, *arguments)
    assert (field(result, "items"), field(result, "kept_items")) == (RELAY_ITEMS, [0, 18, 0, 18])
    assert result["metrics"]["mapping"]["groups"][0]["blocks"] < 8


def recursion_first(sms):
    """A mapping of trees.cu in which kbk keeps what it can of the recursion, and then feeds a fused group."""
    first = in_order("Branch", chained=True)
    first["stages"][0] |= {"batch": 1, "keep": 2}
    return {"groups": [first, fused(sms, "Leaf", "Total")]}


@pytest.mark.slow
def test_kbk_keeps_its_recursion_and_feeds_a_fused_group(simt, tmp_path):
    config = saved(tmp_path, TREES, hybrid=recursion_first(2))
    arguments = ("--model", "hybrid", "--config", config, "--size", 2, "--capacity", 32, *UNTUNED)
    [result] = simt.results("pipeline", TREES, *arguments)
    assert field(result, "items") == [42, 16, 2]
    # A block keeps a tree's stem and its first two branches. Its ten levels then take two rounds of kernels, not ten.
    assert field(result, "kept_items")[0] >= 2 * (6 + 2)
    assert result["metrics"]["launches"] == 2 + 1


@pytest.mark.slow
@pytest.mark.parametrize(("app", "launches"), [("pyramid", 2), ("cfd", 60), ("ldpc", 1)])
def test_programs_fused_by_hand_match_their_references(simt, app, launches):
    arguments = ("--app", app, "--model", "hand-fused", "--size", 1, "--width", 192, "--height", 32)
    [result] = simt.results("pipeline", *arguments, *UNTUNED)
    assert (result["status"], result["role"], result["metrics"]["launches"]) == ("ok", "bound", launches)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("app", "size", "launches"),
    [("face", 1, 8), ("reyes", 1, None), ("cfd", 2, 140), ("raster", 10, 3), ("ldpc", 1, None)],
)
def test_plain_programs_match_their_references(simt, app, size, launches):
    arguments = ("--app", app, "--model", "plain", "--size", size, "--width", 192, "--height", 32)
    [result] = simt.results("pipeline", *arguments, *UNTUNED)
    assert (result["status"], result["role"]) == ("ok", "baseline")
    assert result["metrics"]["launches"] == launches if launches else result["metrics"]["launches"] > 3


@pytest.mark.slow
def test_each_restart_tries_the_settings_of_plain_afresh(simt):
    arguments = ("--app", "pyramid", "--model", "plain", "--size", 1, "--width", 192, "--height", 32)
    [result] = simt.results("pipeline", *arguments, "--tune-seconds", 3600)
    assert result["metrics"]["tuning_trials"] >= 2 * (1 + 5)  # with and without overlap, in at least five restarts


@pytest.mark.slow
def test_a_pipeline_makes_its_own_input(simt):
    [result] = simt.results("pipeline", ROOTS, "--model", "hybrid", "--size", 5, "--capacity", 8, *UNTUNED)
    assert (result["status"], result["metrics"]["launches"]) == ("ok", 1)


@pytest.mark.slow
def test_min_blocks_bounds_registers_and_kbk_feeds_no_dense_stage(simt, gpuchar, tmp_path):
    path = tmp_path / "bounded.cu"
    path.write_text(
        """#include "gpuchar/pipeline.cuh"
        struct Data { volatile float values[80]; bool fed; };
        struct Free : Stage {
            using Item = unsigned;
            using Next = Stages<>;
            static unsigned dense_items(unsigned seeds) { return seeds; }
            static unsigned dense_item(unsigned index, unsigned) { return index; }
            static void run(Task &task, unsigned) {
                float held[80];
                #pragma unroll
                for (int i = 0; i < 160; i++)
                    i < 80 ? held[i] = task.data.values[i] : task.data.values[i - 80] = held[159 - i];
                task.data.fed = task.feeds<Free>();
            }
        };
        struct Bounded : Free { static constexpr unsigned min_blocks = 4; };
        bool check(const Data &data, unsigned) { return !data.fed; }
        PIPELINE(Free, Bounded)"""
    )
    [result] = gpuchar.results("pipeline", path, "--model", "kbk", "--arch", "sm_90", *UNTUNED)
    free, bounded = field(result, "registers")
    assert bounded <= 64 < free
    [result] = simt.results("pipeline", path, "--model", "kbk", "--capacity", 1, *UNTUNED)
    assert result["status"] == "ok"


def test_a_users_file_has_no_plain_form(gpuchar):
    [result] = gpuchar.results("pipeline", EXAMPLE, "--model", "plain", "--arch", "sm_90")
    assert (result["status"], result["reason"][:30]) == ("skipped", "only the built-in applications")


def test_a_loop_is_dense_as_a_whole(gpuchar, tmp_path):
    path = tmp_path / "mixed.cu"
    path.write_text(
        """#include "gpuchar/pipeline.cuh"
        struct Data {};
        struct A : Stage {
            using Item = int;
            static __device__ unsigned dense_items(unsigned seeds) { return seeds; }
            static __device__ int dense_item(unsigned, unsigned) { return 0; }
        };
        struct B : Stage { using Item = int; };
        PIPELINE(A, B)"""
    )
    [result] = gpuchar.results("pipeline", path, "--model", "kbk", "--arch", "sm_90", code=1)
    assert "B is in a loop with a dense stage" in result["reason"]


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("static unsigned dense_items(unsigned);", "needs both dense_items and dense_item"),
        ("static void make_input(unsigned, unsigned, Data &);", "make_input belongs to the first stage"),
        ("using Then = Stages<Tally>;", "Then names one stage"),
    ],
)
def test_a_declaration_that_would_do_nothing_is_refused(gpuchar, tmp_path, declarations, message):
    path = tmp_path / "mistaken.cu"
    path.write_text(EXAMPLE.read_text().replace("struct Tally : Stage {", "struct Tally : Stage {" + declarations))
    [result] = gpuchar.results("pipeline", path, "--model", "kbk", "--arch", "sm_90", code=1)
    assert message in result["reason"]


@pytest.mark.slow
def test_a_chain_that_outgrows_shared_memory_is_told_its_limit(gpuchar, tmp_path):
    path = tmp_path / "large.cu"
    path.write_text(
        """#include "gpuchar/pipeline.cuh"
        #define TARGETS 64 // the runtime has this name too
        struct Data { int values[TARGETS]; };
        struct A : Stage {
            using Item = int;
            using Next = Stages<>;
            using Then = A;
            using Carried = Data;
            static int seed(unsigned, unsigned, Data &) { return 0; }
            static void run(Task &task, int i) { task.data.values[0] = task.carried(task.data).values[i]++; }
        };
        bool check(const Data &, unsigned) { return true; }
        PIPELINE(A)"""
    )
    [result] = gpuchar.results("pipeline", path, "--model", "hybrid", "--arch", "sm_90", *UNTUNED, code=1)
    assert "may take 48 KiB" in result["reason"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--app", "cfd", "--emit", "out"], "one FILE.cu at one size"),
        ([EXAMPLE, "--size", "1,2", "--emit", "out"], "one FILE.cu at one size"),
        ([EXAMPLE, "--emit", "."], "holds files that gpuchar did not write"),
        (['a"b.cu', "--emit", "out"], "an #include cannot name"),
        (["--sweep", "--size", 4], "takes no --size"),
    ],
)
def test_bad_arguments_are_refused(gpuchar, tmp_path, arguments, message):
    (tmp_path / 'a"b.cu').write_text("// mine")
    assert message in gpuchar.run("pipeline", *arguments, code=2, cwd=tmp_path).stderr


@pytest.mark.slow
def test_an_emitted_project_holds_all_that_it_includes(gpuchar, tmp_path):
    source, out = tmp_path / "in" / "2 way.cu", tmp_path / "out"
    source.parent.mkdir()
    source.write_text(EXAMPLE.read_text() + '#include "../relay.h"\n')
    shutil.copy(HERE / "relay.h", tmp_path)
    gpuchar.run("pipeline", source, "--model", "kbk-graph", "--arch", "sm_90", "--emit", out)
    assert "my_2_way_pipeline_run(" in (out / "include" / "my_2_way_pipeline.h").read_text()
    assert "STAGE_KERNEL(0, 0) STAGE_KERNEL(1, 0)\n" in (out / "kernels.cu").read_text()
    files = [file for file in out.rglob("*") if file.is_file()]
    assert out / "stages" / "relay.h" in files
    for file in files:
        assert "STEM" not in file.read_text()
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            assert any((folder / name).is_file() for folder in (file.parent, out / "src", out / "include")), name


# A GPU

needs_cmake = pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("nvcc")), reason="it needs cmake and nvcc")


def build(project):
    for command in (["cmake", "-B", "build"], ["cmake", "--build", "build", "-j"]):
        subprocess.run(command, cwd=project, check=True)


@pytest.mark.gpu
def test_an_endless_chain_ends_at_the_deadline(gpuchar):
    arguments = ("--model", "hybrid", "--size", 1024, "--deadline", 0.01, *UNTUNED)
    [result] = gpuchar.results("pipeline", RELAY, *arguments, code=1)
    assert "stalled or endless" in result["reason"]


@pytest.mark.gpu
def test_an_endless_recursion_that_a_block_keeps_ends_at_the_deadline(gpuchar, tmp_path):
    faulty, group = HERE / "faulty.cu", in_order("Source", "Swallow", "Sink", chained=True)
    group["stages"][0]["keep"] = 1
    arguments = ("--config", saved(tmp_path, faulty, hybrid={"groups": [group]}), "--size", 2, "--deadline", 0.01)
    [result] = gpuchar.results("pipeline", faulty, "--model", "hybrid", *arguments, *UNTUNED, code=1)
    assert "stalled or endless" in result["reason"]


@pytest.mark.gpu
@needs_cmake
@pytest.mark.parametrize(
    ("file", "model", "mapping"),
    [
        (RELAY, "kbk-graph", None),
        (RELAY, "hybrid", None),
        (RELAY, "online-on", None),
        (RELAY, "hybrid", {"groups": [fused(8, "Start", "Lap"), in_order("Pack", "Sum", chained=True)]}),
        (TREES, "hybrid", recursion_first(8)),
    ],
)
def test_an_emitted_project_builds_and_passes_its_check(gpuchar, tmp_path, file, model, mapping):
    config = ("--config", saved(tmp_path, file, hybrid=mapping)) if mapping else ()
    out = tmp_path / "out"
    gpuchar.run("pipeline", file, "--model", model, "--size", 500, "--emit", out, *config, *UNTUNED)
    build(out)
    for seeds in ([], ["77"]):
        assert subprocess.check_output([out / "build" / "check", *seeds], text=True).startswith("ok: ")


@pytest.mark.gpu
@needs_cmake
def test_a_program_runs_an_emitted_pipeline_on_its_own_buffers(gpuchar, tmp_path):
    caller = shutil.copytree(HERE / "caller", tmp_path / "caller")
    gpuchar.run("pipeline", ROOTS, "--model", "hybrid", "--size", 1000, "--emit", caller / "roots", *UNTUNED)
    build(caller)
    assert subprocess.check_output([caller / "build" / "caller"], text=True) == "2.000 3.000 10.000\n"


@pytest.mark.gpu
def test_every_application_is_right_plain_and_chained(gpuchar):
    models = "plain,hand-fused,kbk-graph,hybrid"
    results = gpuchar.results("pipeline", "--model", models, "--quick", "--repeat", 3, *UNTUNED)
    assert [result["status"] for result in results] == ["ok"] * 21


SMALL = ("--size", 2, "--width", 192, "--height", 32)
needs_sanitizer = pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="compute-sanitizer is not on PATH")


def sanitize(gpuchar, tool, *arguments):
    command = gpuchar.command("pipeline", *arguments, "--quick", "--deadline", 60, *UNTUNED)
    sanitizer = ["compute-sanitizer", "--tool", tool, "--target-processes=all", "--error-exitcode=9"]
    done = subprocess.run([*sanitizer, *command], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "SUMMARY: 0 " in done.stdout, done.stdout[-4000:] + done.stderr


# Where teams wait at barriers of their own, as in trees.cu and relay.cu, racecheck reports even accesses that the
# block's barrier separates.
@pytest.mark.gpu
@needs_sanitizer
@pytest.mark.parametrize(
    ("tool", "models", "arguments"),
    [
        ("memcheck", "kbk,hybrid", [TREES, RELAY, "--size", 9, "--capacity", 256]),
        ("memcheck", "plain,hand-fused,kbk,hybrid", SMALL),
        ("racecheck", "kbk", [EXAMPLE, "--size", 40, "--capacity", 256]),
        ("racecheck", "hand-fused,hybrid", ["--app", "pyramid,ldpc", *SMALL]),
        ("racecheck", "plain,hybrid", ["--app", "raster", *SMALL]),
    ],
)
def test_compute_sanitizer_is_clean(gpuchar, tool, models, arguments):
    sanitize(gpuchar, tool, *arguments, "--model", models)


# racecheck crashes on a graph with a conditional node, so the host drives this loop.
@pytest.mark.gpu
@needs_sanitizer
def test_a_recursion_that_blocks_keep_has_no_race(gpuchar, tmp_path):
    group = in_order("Split", "Dice", "Shade", model="kbk", chained=True)
    group["stages"][0]["keep"] = 16
    config = saved(tmp_path, Path("reyes"), hybrid={"groups": [group]})
    sanitize(gpuchar, "racecheck", "--app", "reyes", *SMALL, "--model", "hybrid", "--config", config)
