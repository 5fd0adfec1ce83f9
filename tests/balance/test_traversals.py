"""BFS and SSSP under each algorithm. gpuchar itself checks every depth and distance against the CPU."""

import os
import random

import pytest

# The simulated GPU then has 512 threads, so small graphs fill its buffers and make it change direction.
SMALL = ["--block", 32, "--quick"]
ALGORITHMS = "top-down,direction-optimising,bellman-ford,near-far"


def write_graph(folder, name, vertices, edges, weight=lambda rng: rng.uniform(0.1, 1), undirected=False):
    rng = random.Random(name)
    edges = sorted({*edges, *((b, a) for a, b in edges if undirected)})
    lines = ["%%MatrixMarket matrix coordinate real general", f"{vertices} {vertices} {len(edges)}"]
    path = folder / f"{name}.mtx"
    path.write_text("\n".join([*lines, *(f"{a + 1} {b + 1} {weight(rng)!r}" for a, b in edges), ""]))
    return path


def random_edges(first, vertices, degree):
    rng = random.Random(first)
    return [(first + v, first + rng.randrange(vertices)) for v in range(vertices) for _ in range(degree)]


def path_edges(first, vertices):
    return [(v, v + 1) for v in range(first, first + vertices - 1)]


def grid_edges(side):
    return [(v, v + step) for v in range(side * side - side) for step in (1, side)]


def write_awkward_graphs(folder):
    write_graph(folder, "directed", 1500, random_edges(0, 1500, 5))
    components = [edge for first in range(0, 3000, 30) for edge in random_edges(first, 25, 2)]
    write_graph(folder, "components", 3001, components, undirected=True)
    write_graph(folder, "self-loops", 700, random_edges(0, 600, 4) + [(v, v) for v in range(700)], undirected=True)
    write_graph(folder, "zeros", 900, grid_edges(30), lambda rng: 0.0, undirected=True)
    write_graph(folder, "some-zeros", 800, random_edges(0, 800, 4), lambda rng: rng.choice([0.0, 0.0, 1.0]))
    write_graph(folder, "30-orders", 900, grid_edges(30), lambda rng: 10 ** rng.uniform(-15, 15), undirected=True)
    write_graph(folder, "path", 600, path_edges(0, 600), undirected=True)
    write_graph(folder, "star", 3000, [(0, v) for v in range(1, 3000)], undirected=True)
    # Blocks that have run ahead along the grid meet a hub, and then a core where they must turn to pulls.
    tail = grid_edges(40) + [(0, v) for v in range(1600, 2200)] + random_edges(1600, 700, 6)
    write_graph(folder, "grid-and-core", 2300, tail, undirected=True)
    # A hub's only way to the core is the last of its edges, so a pull must go through them all.
    hubs = [(2400 + i, v) for i in range(2) for v in [*range(1200 * i, 1200 * i + 1200), 3000 + i]]
    write_graph(folder, "hubs", 5000, hubs + random_edges(2402, 2598, 4), undirected=True)
    return 10


def assert_all_ok(results, count):
    assert [(r["input"], r["params"], r.get("reason")) for r in results if r["status"] != "ok"] == []
    assert len(results) == count


def seen_in_traces(results, algorithm):
    traces = [r["metrics"]["trace"] for r in results if r["metrics"]["algorithm"] == algorithm]
    return {step for trace in traces for step in zip(trace["kind"], trace["schedule"], strict=True)}


@pytest.mark.slow
def test_awkward_graphs(simt, tmp_path):
    count = write_awkward_graphs(tmp_path)
    arguments = ["--workload", "bfs,sssp", "--schedule", "adaptive", "--algorithm", ALGORITHMS, "--sources", 2]
    results = simt.results("sweep", tmp_path, *arguments, *SMALL)
    assert_all_ok(results, 4 * count)
    pushes = {("start", "thread-mapped"), ("push", "block-local"), ("push", "nonzero-split")}
    pulls = {("mark", "thread-mapped"), ("pull", "binned"), ("gather", "thread-mapped")}
    splits = {("split", "block-local"), ("split", "thread-mapped")}
    assert seen_in_traces(results, "top-down") == seen_in_traces(results, "bellman-ford") == pushes
    assert seen_in_traces(results, "direction-optimising") == pushes | pulls
    assert seen_in_traces(results, "near-far") == pushes | splits

    found = {(r["input"], r["metrics"]["algorithm"]): r["metrics"] for r in results}
    assert found["path", "top-down"]["steps"] < found["path", "top-down"]["levels"] / 10
    assert (
        found["self-loops", "direction-optimising"]["edges_examined"]
        < found["self-loops", "top-down"]["edges_examined"]
    )
    assert found["30-orders", "near-far"]["edges_examined"] < found["30-orders", "bellman-ford"]["edges_examined"]


@pytest.mark.slow
def test_the_algorithm_is_apart_from_the_schedule(simt, tmp_path):
    graph = write_graph(tmp_path, "directed", 1500, random_edges(0, 1500, 5))
    arguments = ["--workload", "bfs,sssp", "--schedule", "merge-path", "--algorithm", "direction-optimising,near-far"]
    results = simt.results("sweep", graph, *arguments, "--precision", "f64", "--wide-offsets", *SMALL)
    assert_all_ok(results, 2)
    assert {("push", "merge-path"), ("pull", "binned")} < seen_in_traces(results, "direction-optimising")
    assert {("push", "merge-path"), ("split", "thread-mapped")} < seen_in_traces(results, "near-far")
    assert all(r["metrics"]["setup_us"] > 0 for r in results)


@pytest.mark.slow
def test_teps_and_the_trace(simt, tmp_path):
    # Every vertex of a ring is like any other, so the figures do not depend on the source.
    ring = [(v, (v + 1) % 301) for v in range(301)]
    write_graph(tmp_path, "directed", 301, ring)
    write_graph(tmp_path, "looped", 301, ring + [(v, v) for v in range(301)], undirected=True)
    arguments = ["--workload", "bfs", "--schedule", "thread-mapped", "--sources", 2]
    directed, looped = simt.results("sweep", tmp_path, *arguments, *SMALL, "-o", tmp_path / "run.jsonl")
    for result, entries, edges, levels, frontier in (directed, 301, 301, 301, 1), (looped, 903, 602, 151, 2):
        metrics, trace = result["metrics"], result["metrics"]["trace"]
        assert metrics["edges_per_s"] == pytest.approx(2e6 * entries / result["value"], rel=1e-3)
        assert metrics["teps"] == pytest.approx(2e6 * edges / result["value"], rel=1e-3)
        assert metrics["edges_examined"] == metrics["edges_reached"] == 2 * entries
        assert (metrics["levels"], metrics["steps"]) == (2 * levels, 2 * levels + 2)
        assert [sum(trace[key]) for key in ("levels", "steps", "edges_examined")] == [levels, levels + 1, entries]
        assert set(trace["frontier"][1:]) == {frontier}
        assert len({len(column) for column in trace.values()}) == 1
        assert 64 < len(trace["us"]) <= 128
    rows = simt.records("show", tmp_path / "run.jsonl", "--summary")
    fastest = [row for row in rows if row.get("table", "").startswith("The fastest traversals")]
    assert [(row["dataset"], row["algorithm"], row["examined"], row["levels"]) for row in fastest] == [
        ("directed", "top-down", 1, 602),
        ("looped", "top-down", 1, 302),
    ]


def test_only_a_chosen_algorithm_enters_a_case(gpuchar):
    def cases(*arguments):
        records = gpuchar.records("sweep", "gen:road,side=8", "--schedule", "vector", *arguments, "--dry-run")
        return [(r["benchmark"], r["params"].get("algorithm")) for r in records if "benchmark" in r]

    assert cases("--workload", "bfs,sssp") == [("bfs", None), ("sssp", None)]
    assert cases("--workload", "spmv,bfs,sssp", "--algorithm", "near-far,auto") == [
        ("spmv", None),
        ("bfs", "auto"),
        ("sssp", "auto"),
        ("sssp", "near-far"),
    ]
    refusal = gpuchar.run("sweep", "--workload", "bfs", "--algorithm", "near-far", code=2)
    assert "bfs has top-down and direction-optimising" in refusal.stderr


@pytest.mark.slow
@pytest.mark.skipif("GPUCHAR_LONG_TESTS" not in os.environ, reason="it takes a minute; set GPUCHAR_LONG_TESTS")
def test_a_path_of_a_million_vertices(simt):
    arguments = ["--workload", "bfs,sssp", "--schedule", "adaptive", "--algorithm", "top-down,near-far"]
    assert_all_ok(simt.results("sweep", "gen:banded,rows=1000000,width=1", *arguments, *SMALL), 2)


@pytest.mark.gpu
def test_awkward_graphs_on_a_gpu(gpuchar, tmp_path):
    count = write_awkward_graphs(tmp_path)
    arguments = ["--workload", "bfs,sssp", "--algorithm", ALGORITHMS, "--precision", "f32,f64", "--quick"]
    assert_all_ok(gpuchar.results("sweep", tmp_path, *arguments, "--schedule", "adaptive", "--sources", 8), 6 * count)


@pytest.mark.gpu
def test_a_long_path_and_a_large_star(gpuchar):
    graphs = ["gen:banded,rows=1000000,width=1", "gen:arrow,rows=2000000,degree=1"]
    assert_all_ok(gpuchar.results("sweep", *graphs, "--workload", "bfs,sssp", "--schedule", "auto", "--quick"), 4)
