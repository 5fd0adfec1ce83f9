"""What the plots show, read back from the figures, and the command line around them."""

import gzip
import json
import math
import re
import subprocess
import sys

import pytest

pytest.importorskip("pandas")
pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

from matplotlib.figure import Figure
from matplotlib.text import Text

from gpuchar_plot import output, report, style
from gpuchar_plot.records import InputError, load
from plot import synthetic
from plot.synthetic import result, spmv, write

pytestmark = pytest.mark.slow


@pytest.fixture
def plots(tmp_path):
    """The plots, by name, of one file per argument."""

    def make(*files):
        paths = [write(tmp_path / f"run{number}.jsonl", records) for number, records in enumerate(files)]
        return {plot.name: plot for _, plot in output.choose_plots(load(paths), "*")}

    return make


@pytest.fixture
def command(root, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(root / "scripts"))

    def run(*arguments):
        line = [sys.executable, "-m", "gpuchar_plot", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def drawn(plot):
    figure = Figure()
    plot.draw(figure)
    return figure


def words(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def values(axes, ink):
    """The points drawn in a colour."""
    lines = [line for line in axes.lines if line.get_color() == ink and line.get_marker() == "o"]
    return [(x, y) for line in lines for x, y in zip(*line.get_data(), strict=True) if not math.isnan(y)]


TWO_DATASETS = [
    spmv("a", "merge-path", 10, nnz=100),
    spmv("a", "merge-path", 5, nnz=100, block=512),
    spmv("a", "vector", 20, nnz=100),
    spmv("a", "cusparse-alg1", 20, nnz=100),
    spmv("a", "cusparse-alg2", 40, nnz=100),
    spmv("b", "merge-path", 30, nnz=900),
    spmv("b", "vector", None),
    spmv("b", "cusparse-alg1", 60, nnz=900),
    spmv("b", "cusparse-alg2", 30, nnz=900),
]


def test_every_suite_gets_its_plots_with_labelled_axes(plots):
    suites = (synthetic.latency(), synthetic.sweep(3), synthetic.spill(), synthetic.nested(), synthetic.pipeline())
    made = plots(*suites)
    assert set(made) == {
        *(f"latency-{name}" for name in ("classes", "curve-global", "int", "memory")),
        *(f"sweep-spmv-f32-{name}" for name in ("profile", "heatmap", "time", "skew")),
        *("spill-time", "spill-occupancy", "nested-launch-cost", "nested-speedup", "pipeline-speedup"),
    }
    units = {"latency": "(cycles)", "time": "(µs)", "cost": "(µs)", "occupancy": "(%", "speedup": "Speed-up over"}
    for name, plot in made.items():
        text = words(drawn(plot))
        assert "GPU A" in text
        assert all(unit in text for part, unit in units.items() if part in name), name


def test_a_schedule_stands_for_its_best_settings_against_the_faster_baseline(plots):
    finding = plots(TWO_DATASETS)["sweep-spmv-f32-skew"].finding
    assert finding.endswith("over the best baseline: merge-path 2×, vector 1× (on 1).")


def test_a_failed_case_is_missing_and_never_zero(plots):
    made = plots(TWO_DATASETS)
    panel = drawn(made["sweep-spmv-f32-skew"]).axes[0]
    assert panel.get_title() == "vector\n1 missing (×)"
    assert values(panel, style.colour("vector")) == [(5, 1)]
    assert [list(line.get_xdata()) for line in panel.lines if line.get_marker() == "x"] == [[5]]

    cells = drawn(made["sweep-spmv-f32-heatmap"]).axes[0].images[0].get_array()
    assert cells.tolist() == [[4, 1, 4, 8], [None, 1, 2, 1]]

    profile = drawn(made["sweep-spmv-f32-profile"]).axes[0]
    reach = {line.get_color(): max(line.get_ydata()) for line in profile.lines}
    assert (reach[style.colour("vector")], reach[style.colour("merge-path")]) == (50, 100)


def test_time_against_entries_sets_the_best_candidate_beside_the_best_baseline(plots):
    times, gains = drawn(plots(TWO_DATASETS)["sweep-spmv-f32-time"]).axes
    assert values(times, style.SLATE) == [(100, 20), (900, 30)]
    assert values(times, style.colour("merge-path")) == [(100, 5), (900, 30)]
    assert values(gains, style.colour("merge-path")) == [(100, 4), (900, 1)]


def test_plots_and_findings_count_the_same_wins_and_ties(plots, gpuchar, tmp_path):
    records = list(synthetic.sweep(30))
    finding = plots(records)["sweep-spmv-f32-profile"].finding
    shown = " ".join(gpuchar.run("show", write(tmp_path / "same.jsonl", records), "--findings").stdout.split())
    ties, winner, wins = re.search(r"(\d+) end in a tie. Most clear wins: (\S+) (\d+)", shown).groups()
    assert f"{winner} wins {wins}," in finding
    assert finding.endswith(f" {ties} ties.")


def test_records_with_verdicts_are_taken_at_their_word(plots, monkeypatch):
    monkeypatch.setenv("GPUCHAR", "/no/such/program")
    records = [
        spmv("a", "vector", 10.1, role="candidate", comparison="a", verdict="best"),
        spmv("a", "mine.cu", 20.2, role="baseline", comparison="a", verdict="slower"),
    ]
    assert plots(records)["sweep-spmv-f32-skew"].finding.endswith("over the best baseline: vector 2×.")
    with pytest.raises(InputError, match="need gpuchar to give them verdicts"):
        plots(TWO_DATASETS)


def test_a_time_on_a_wrong_case_is_not_drawn(plots):
    made = plots([spmv("a", "vector", 9), spmv("b", "vector", 1, status="wrong")])
    assert values(drawn(made["sweep-spmv-f32-time"]).axes[0], style.colour("vector")) == [(1000, 9)]


def test_intervals_are_drawn(plots):
    panel = drawn(plots([spmv("a", "vector", 100)])["sweep-spmv-f32-time"]).axes[0]
    assert [98, 103] in [list(line.get_ydata()[:2]) for line in panel.lines]


def test_speed_up_bars_use_each_modes_best_threshold(plots):
    plot = plots(synthetic.nested())["nested-speedup"]
    figure = drawn(plot)
    assert [bar.get_x() + bar.get_width() for bar in figure.axes[0].patches] == [1, 2, 1, 2]
    assert "failed" in words(figure)
    assert "dtbl 2×" in plot.finding


def test_the_memory_curve_names_its_levels(plots):
    text = words(drawn(plots(synthetic.latency())["latency-curve-global"]))
    assert all(level in text for level in ("L1 30 cycles", "L2 200 cycles", "DRAM 600 cycles"))


def test_the_predictors_pick_is_ringed(plots):
    panel = drawn(plots(synthetic.spill())["spill-time"]).axes[0]
    assert [y for _, y in values(panel, style.VERMILION)] == [80]


def test_the_report_tabulates_static_figures(tmp_path):
    static = result("spill", "md", "default", None, {}, {"registers": 38}, source="static", status="ok", reason=None)
    cases = load([write(tmp_path / "run.jsonl", [static])]).cases
    table = report.table(cases)
    assert table["rows"][0][table["columns"].index("Registers")] == 38
    assert "All are static" in report.tally(cases)


def test_a_huge_table_keeps_the_failures_and_the_best(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_ROWS", 3)
    shown, note = report.tabulated(load([write(tmp_path / "run.jsonl", TWO_DATASETS)]).cases)
    assert list(zip(shown["variant"], shown["verdict"], strict=True)) == [
        ("merge-path", "best"),
        ("merge-path", "best"),
        ("vector", ""),
    ]
    assert "3 of the 9 cases" in note


def test_static_figures_say_so(plots):
    metrics = {"stall_cycles": 6, "stall_bound": "lower"}
    static = result("latency", "int", "popc.b32", None, {"opt": 3}, metrics, source="static", status="ok", gpu=None)
    text = words(drawn(plots([static])["latency-int"]))
    assert all(part in text for part in ("sm_90, static", "stall count", "≥6", "≥ a lower bound"))


@pytest.mark.parametrize(
    ("second", "series"),
    [
        (spmv("b", "vector", 2), ["GPU A", "GPU A"]),
        (spmv("a", "vector", 2), ["GPU A (run0)", "GPU A (run1)"]),
        (spmv("a", "vector", 2, gpu="GPU B"), ["GPU A", "GPU B"]),
    ],
)
def test_shards_merge_and_runs_overlay(tmp_path, second, series):
    files = [write(tmp_path / "run0.jsonl", [spmv("a", "vector", 1)]), write(tmp_path / "run1.jsonl", [second])]
    assert list(load(files).cases["series"]) == series


def test_every_plot_overlays_two_gpus(plots):
    suites = (synthetic.latency(), synthetic.spill(), synthetic.nested(), synthetic.pipeline(), TWO_DATASETS)
    records = [record for suite in suites for record in suite]
    made = plots(records, [record | {"gpu": "GPU B"} for record in records])
    texts = {name: words(drawn(plot)) for name, plot in made.items()}
    assert [name for name, text in texts.items() if "GPU A; GPU B" not in text] == []
    assert texts["latency-curve-global"].count("DRAM 600 cycles") == 2


def test_two_sharded_runs_overlay_by_folder(tmp_path):
    for run in ("old", "new"):
        (tmp_path / run).mkdir()
    shards = [("old", "a"), ("old", "b"), ("new", "a"), ("new", "b"), ("new", "c")]
    files = [write(tmp_path / run / f"{name}.jsonl", [spmv(name, "vector", 1)]) for run, name in shards]
    assert list(load(files).cases["series"]) == [f"GPU A ({run})" for run, _ in shards]


def test_a_very_slow_variant_runs_off_the_scale_and_is_marked(plots):
    models = [
        result("pipeline", "reyes", model, time) for model, time in (("kbk", 9), ("dynamic", 9000), ("hybrid", 6))
    ]
    made = plots(models, [spmv("a", "vector", 9000), spmv("a", "cusparse-alg1", 9)])
    for name, marker, limits in (("pipeline-speedup", "<", "get_xlim"), ("sweep-spmv-f32-skew", "v", "get_ylim")):
        axes = drawn(made[name]).axes[0]
        assert 0.05 < getattr(axes, limits)()[0] < 0.1
        assert [len(line.get_xdata()) for line in axes.lines if line.get_marker() == marker] == [1]
    assert "0.001×" in words(drawn(made["pipeline-speedup"]))


def test_many_schedules_are_split_in_the_profile_and_summed_up_in_the_findings(plots):
    names = synthetic.SCHEDULES.split()
    made = plots([spmv("a", name, 10 + rank) for rank, name in enumerate(names)])
    legends = [axes.get_legend().get_texts() for axes in drawn(made["sweep-spmv-f32-profile"]).axes]
    assert [[text.get_text() for text in legend] for legend in legends] == [names[:6], names[6:]]
    assert made["sweep-spmv-f32-skew"].finding.endswith("work-oriented 1.54×, then 5 others down to auto 1.05×.")


@pytest.mark.parametrize(("low", "high", "ticks"), [(6e5, 4e7, [1e6, 3e6, 1e7, 3e7]), (0.8, 3e6, [1, 1e2, 1e4, 1e6])])
def test_a_narrow_panel_gets_few_round_ticks(low, high, ticks):
    assert style.log_ticks(low, high, 10, 4) == ticks


def test_two_datasets_of_one_name_stay_apart(tmp_path):
    records = [spmv("a", "vector", 1, input_hash="1111111"), spmv("a", "vector", 2, input_hash="2222222")]
    assert list(load([write(tmp_path / "run.jsonl", records)]).cases["dataset"]) == ["a #111111", "a #222222"]


def test_many_datasets_are_banded_with_what_is_missing_counted(plots):
    records = [
        spmv(f"m{n}", name, 1 + n if n or name == "auto" else None, nnz=n + 1)
        for n in range(400)
        for name in ("auto", "vector")
    ]
    figure = drawn(plots(records)["sweep-spmv-f32-heatmap"])
    assert figure.axes[0].images[0].get_array().shape == (40, 2)
    assert "vector (1 missing)" in words(figure)


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\ufeff" + "\r\n\r\n".join(lines),
        lambda lines: json.dumps([json.loads(line) for line in lines], indent=2),
        lambda lines: "\n".join([*lines, lines[0][:40]]),
    ],
    ids=["windows", "array", "killed-while-writing"],
)
def test_files_as_they_get_saved(tmp_path, save):
    (tmp_path / "run").write_bytes(save([json.dumps(record) for record in TWO_DATASETS]).encode())
    assert load([tmp_path / "run"]).cases["value"].sum() == 215


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no results in"),
        (b"suite,variant\nsweep,vector\n", "run:1: not JSON"),
        (b'{"type":"run"}\n{"type":\n{"type":"run"}\n', "run:2: not JSON"),
        (b'{"type":"result"}', "has no field 'source'"),
        (b'{"type":"reslut"}', "record 1 has the type 'reslut'"),
        (b'{"type":"result","source":"measured","status":"okay"}', "its status 'okay'"),
        (b"[1]", "record 1 is not gpuchar's"),
        (b'{"schema":2}', "schema 2 is newer"),
        (b"\x1f\x8b\x08", "not UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "run").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load([tmp_path / "run"])


def test_the_command_writes_each_format(command, tmp_path):
    write(tmp_path / "run.jsonl", [spmv(r"$\frac$ <b>", "vector", 5), spmv("_中", "vector", 7)])
    done = command("run.jsonl", "-o", "new/folder", "--format", "png,svg,pdf", "--only", "*heatmap")
    assert done.returncode == 0
    assert re.fullmatch("gpuchar-plot: sweep-spmv-f32-heatmap: Glyph 20013 .* missing from .*\n", done.stderr)
    starts = [(tmp_path / name).read_bytes()[:5] for name in done.stdout.split()]
    assert starts == [b"\x89PNG\r", b"<?xml", b"%PDF-"]


def test_the_command_refuses_bad_usage(command, tmp_path):
    done = command("run.jsonl", "--format", "gif")
    assert done.returncode == 2
    assert "png, svg, pdf" in done.stderr
    done = command("run.jsonl")
    assert (done.returncode, done.stderr) == (1, "gpuchar-plot: run.jsonl: No such file or directory\n")
    assert not list(tmp_path.iterdir())


def test_the_timeline_shows_the_leading_stage_of_each_sm(tmp_path):
    spans = [("split", 0, 0, 10), ("shade", 0, 4, 2), ("shade", 0, 4, 2), ("shade", 1, 0, 5)]
    trace = {
        "otherData": {"benchmark": "reyes", "variant": "hybrid", "gpu": "GPU A"},
        "traceEvents": [{"ph": "X", "name": name, "tid": sm, "ts": ts, "dur": dur} for name, sm, ts, dur in spans],
    }
    (tmp_path / "trace.json.gz").write_bytes(gzip.compress(json.dumps(trace).encode()))
    ((_, plot),) = output.choose_plots(load([tmp_path / "trace.json.gz"]), "pipeline-timeline-reyes")
    cells = drawn(plot).axes[0].images[0].get_array()
    assert cells[:, [100, 450, 900]].tolist() == [[0, 1, 0], [1, 1, None]]
    assert "split 53%, shade 47%" in plot.finding


def test_the_size_plot_says_where_the_winner_changes(plots):
    times = {1: (9, 5), 8: (10, 9), 64: (20, 30), 512: (80, 160)}
    fused = {"mapping": {"groups": [{"model": "fused"}]}}
    records = [
        result("pipeline", "reyes", model, time, {"size": size, "sweep": True}, metrics=fused)
        for size, pair in times.items()
        for model, time in zip(("plain", "hybrid"), pair, strict=True)
    ]
    made = plots([*records, *synthetic.pipeline()])
    assert "reyes: hybrid (fused) from 1 to 8, then plain from 64 to 512." in made["pipeline-sizes"].finding
    assert "winner" in words(drawn(made["pipeline-sizes"]))
    assert "on 1 input" in made["pipeline-speedup"].finding
