"""gpuchar checks each vertex's count against the CPU. These check the total against counts made another way."""

import itertools
import random

import pytest


def write_graph(path, vertices, edges):
    lines = ["%%MatrixMarket matrix coordinate pattern general", f"{vertices} {vertices} {len(edges)}"]
    path.write_text("\n".join([*lines, *(f"{a + 1} {b + 1}" for a, b in edges), ""]))


def count_triangles(vertices, edges):
    neighbours = [set() for _ in range(vertices)]
    for a, b in edges:
        if a != b:
            neighbours[a].add(b)
            neighbours[b].add(a)
    return sum(len(near & neighbours[other]) for near in neighbours for other in near) // 6


@pytest.mark.slow
def test_counts(simt, tmp_path):
    rng = random.Random(1)
    # Short lists meet the long ones of a clique, and edges run either way, both ways, or to their own start.
    mixed = [*itertools.combinations(range(100), 2), *((v, v) for v in range(0, 700, 7))]
    mixed += [(v, rng.randrange(v + 1)) for v in range(700) for _ in range(4)]
    mixed = sorted({*mixed, *((b, a) for a, b in mixed[::3])})
    write_graph(tmp_path / "mixed.mtx", 710, mixed)
    write_graph(tmp_path / "two-sided.mtx", 80, list(itertools.product(range(40), range(40, 80))))
    schedules = ["--schedule", "vector,nonzero-split", "--block", 64, "--group", 4, "--quick"]
    results = simt.results("sweep", tmp_path, "--workload", "triangles", *schedules)
    assert {(r["input"], r["variant"]): r["metrics"]["triangles"] for r in results} == {
        (name, variant): count
        for name, count in (("mixed", count_triangles(710, mixed)), ("two-sided", 0))
        for variant in ("vector", "nonzero-split")
    }


@pytest.mark.gpu
def test_a_band_under_every_schedule(gpuchar):
    rows, width = 5000, 40
    results = gpuchar.results("sweep", f"gen:banded,rows={rows},width={width}", "--workload", "triangles", "--quick")
    expected = sum(len(range(max(0, v - width), v)) * (min(v, width) - 1) // 2 for v in range(rows))
    assert [r["metrics"]["triangles"] for r in results if r["status"] == "ok"] == [expected] * max(len(results), 13)
