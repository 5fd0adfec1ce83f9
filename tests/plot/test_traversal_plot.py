import pytest

pytest.importorskip("pandas")
pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

from matplotlib.figure import Figure

from gpuchar_plot import output
from gpuchar_plot.records import load
from plot.synthetic import result, write

pytestmark = pytest.mark.slow

COLUMNS = ("kind", "schedule", "frontier", "levels", "us")


def search(variant, algorithm, steps):
    trace = dict(zip(COLUMNS, map(list, zip(*steps, strict=True)), strict=True))
    metrics = {"nnz": 9000, "mean_row": 9, "max_row": 90, "layout": "csr", "algorithm": algorithm, "trace": trace}
    params = {"precision": "none", "cache": "warm", "sources": 1}
    return result("sweep", "bfs", variant, sum(trace["us"]), params, metrics, input="web")


def test_each_level_bears_the_steps_that_prepare_for_it(tmp_path):
    start = ("start", "thread-mapped", 0, 0, 2)
    ours = [
        start,
        ("push", "block-local", 1, 3, 4),
        ("mark", "thread-mapped", 700, 0, 1),
        ("pull", "binned", 700, 1, 8),
    ]
    plain = [start, *(("push", "vector", size, 1, us) for size, us in ((1, 5), (9, 5), (80, 6), (700, 40)))]
    records = [search("vector", "top-down", plain), search("auto", "direction-optimising", ours)]
    ((_, plot),) = output.choose_plots(load([write(tmp_path / "run.jsonl", records)]), "traversals-bfs-*")
    assert plot.name == "traversals-bfs-web"
    assert plot.finding == (
        "The fastest is auto with direction-optimising: 3 block-local levels in 6 µs, 1 pull level in 9 µs."
    )
    plot.draw(figure := Figure())
    sizes, times = (
        [line.get_xydata().tolist() for line in axes.lines if line.get_marker() == "None"] for axes in figure.axes
    )
    assert sizes == [[[1, 1], [3, 700]], [[0, 1], [1, 9], [2, 80], [3, 700]]]
    assert times == [[[1, 2], [3, 9]], [[0, 7], [1, 5], [2, 6], [3, 40]]]
    assert [line.get_xdata().tolist() for line in figure.axes[1].lines if line.get_marker() == "^"] == [[3]]
