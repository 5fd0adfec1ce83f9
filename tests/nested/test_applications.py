"""The applications and modes. gpuchar itself checks each result against the CPU.

A module for the simulator takes seconds to compile, so each application meets only some modes there.
"""

import pytest

GRAPH = "gen:rmat,scale=6,degree=8,symmetric=1"


def by_mode(results):
    assert [(r["benchmark"], r["variant"], r["reason"]) for r in results if r["status"] != "ok"] == []
    return {r["variant"]: r["metrics"] for r in results}


@pytest.mark.slow
@pytest.mark.cdp
def test_every_mode_counts_its_launches(simt):
    found = by_mode(simt.results("nested", "--app", "launch-cost", "--children", 40))
    assert {mode: metrics["launches"] for mode, metrics in found.items()} == {
        "flat": 0,
        "flat-warp": 0,
        "cdp": 40,
        "cdp-warp": 2,
        "cdp-block": 1,
        "dtbl": 40,
        "dtbl-follow-up": 40,
        "worklist": 1,
        "ideal": 1,
        "host": 40,
        "graph": 40,
    }
    assert (found["dtbl"]["follow_up_launches"], found["dtbl-follow-up"]["follow_up_launches"]) == (0, 1)
    assert found["dtbl-follow-up"]["peak_pending_bytes"] == 40 * 64
    for mode in ("cdp", "cdp-warp", "cdp-block", "dtbl"):
        assert found[mode]["mean_child_size"] == 128
        assert 0 < found[mode]["mean_wait_us"] <= found[mode]["longest_wait_us"]


@pytest.mark.slow
@pytest.mark.cdp
def test_recursion_launches_the_same_children_in_each_mode(simt):
    arguments = ["--app", "amr", "--scale", 1e-6, "--threshold", 16, "--mode", "cdp-warp,worklist,ideal"]
    found = by_mode(simt.results("nested", *arguments))
    assert found["cdp-warp"]["children"] == found["worklist"]["children"] == found["ideal"]["children"] > 4
    assert found["worklist"]["launches"] > found["ideal"]["launches"] == 1  # a grid for each level, or one for all


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "arguments"),
    [
        ("dtbl", ["--app", "sssp", GRAPH, "--threshold", 24, "--share", 8, "--table-size", 2]),
        ("dtbl", ["--app", "bht", "--scale", 0.0006, "--threshold", 24]),
        ("worklist", ["--app", "bfs", GRAPH, "--threshold", 8, "--repeat", 2]),
        ("flat-warp", ["--app", "clr", "gen:power-law,rows=60,degree=4", "--threshold", 4]),
        ("flat-warp", ["--app", "regx", "--scale", 0.0003, "--threshold", 100]),
        ("flat-warp", ["--app", "pre", "--scale", 0.001, "--threshold", 16]),
        ("flat-warp", ["--app", "join", "--scale", 0.0005, "--threshold", 16]),
    ],
    ids=lambda value: value if isinstance(value, str) else value[1],
)
def test_application(simt, mode, arguments):
    metrics = by_mode(simt.results("nested", *arguments, "--mode", mode))[mode]
    assert (metrics["launches"] > 0) == (mode != "flat-warp")
    assert 0 < metrics["lane_utilisation"] <= 1


@pytest.mark.slow
def test_a_block_keeps_its_small_groups_until_others_are_idle(simt):
    metrics = by_mode(simt.results("nested", "--app", "amr", "--scale", 1e-6, "--threshold", 0, "--mode", "dtbl"))
    assert metrics["dtbl"]["parents"] < metrics["dtbl"]["table_groups"] < metrics["dtbl"]["children"] / 2


@pytest.mark.slow
def test_blocks_stop_waiting_after_quiet_rounds_and_start_again(simt, tmp_path):
    """A directed ring of 12 with two hubs in a row, each of three slots. Only the first finds the other blocks gone."""
    ring = [(vertex, vertex % 12 + 1) for vertex in range(1, 13)]
    edges = ring + [(hub, leaf) for hub in (11, 12) for leaf in range(13, 1113)]
    graph = tmp_path / "hubs.mtx"
    header = f"%%MatrixMarket matrix coordinate pattern general\n1112 1112 {len(edges)}\n"
    graph.write_text(header + "".join(f"{a} {b}\n" for a, b in edges))
    arguments = ["--app", "sssp", "--threshold", 24, "--share", 8, "--mode", "dtbl"]
    metrics = by_mode(simt.results("nested", graph, *arguments))["dtbl"]
    assert (metrics["rounds"], metrics["table_groups"], metrics["unhelped_slots"]) == (12, 2, 3)


@pytest.mark.slow
def test_modes_that_launch_nothing_share_the_time_of_one_kernel(simt):
    arguments = ["--app", "pre", "--scale", 0.001, "--threshold", "never", "--mode", "flat,dtbl,worklist"]
    first, *others = simt.results("nested", *arguments)
    assert (first["verdict"], len(others)) == ("best", 2)
    for other in others:
        assert (other["verdict"], other["metrics"]["timed_as"], other["metrics"]["launches"]) == ("tied", "flat", 0)
        assert other["samples"] == first["samples"]


@pytest.mark.slow
def test_the_threshold_is_the_fastest_tried_and_non_graphs_are_skipped(simt):
    inputs = [GRAPH, "gen:uniform,rows=5,cols=9,degree=2", "gen:uniform,rows=5,degree=0"]
    results = simt.results("nested", *inputs, "--app", "bfs", "--mode", "flat-warp")
    (metrics,) = [r["metrics"] for r in results if r["status"] == "ok"]
    tried = metrics["trial_us_by_threshold"]
    assert len(tried) > 2 and tried[str(metrics["threshold"])] == min(tried.values())
    assert sorted(r["reason"] for r in results if r["status"] == "skipped") == [
        "the graph has no edges",
        "the matrix is not square, so it is not a graph",
    ]


@pytest.mark.gpu
@pytest.mark.cdp
@pytest.mark.parametrize("arguments", [[], ["--share", 16, "--threshold", 100, "--table-size", 64]])
def test_every_application_in_every_mode(gpuchar, arguments):
    results = gpuchar.results("nested", "--quick", *arguments)
    assert len(by_mode(results)) == 11
    assert len({r["benchmark"] for r in results}) == 10
