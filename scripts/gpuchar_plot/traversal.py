"""The trace of a traversal: the frontier and the time of each level."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from . import style
from .records import Json, fastest, metric
from .style import Plot

MOST_DATASETS = 8
MOST_LINES = 6
MARKERS = {"push": "o", "pull": "^", "block-local": "s"}
DASHED = ("top-down", "bellman-ford")


def levels_of(trace: Json) -> pd.DataFrame:
    """A row for each step that went through levels. Steps that only prepare for it add to its time."""
    steps = pd.DataFrame(trace)
    works = steps["levels"] > 0
    steps["us"] = steps["us"].groupby(works[::-1].cumsum()[::-1].clip(lower=1)).transform("sum")
    steps = steps[works]
    return steps.assign(
        level=steps["levels"].cumsum() - (steps["levels"] + 1) / 2,
        level_us=steps["us"] / steps["levels"],
        method=np.select(
            [steps["schedule"] == "block-local", steps["kind"] == "pull"], ["block-local", "pull"], "push"
        ),
    )


def draw(cases: pd.DataFrame, title: str, figure: Figure) -> None:
    sizes, times = style.panels(figure, 2, 1, 1.9, sharex=True)
    traces = [levels_of(metrics["trace"]) for metrics in cases["metrics"]]
    keys = []
    for case, levels in zip(cases.itertuples(), traces, strict=True):
        ink, dashes = style.colour(case.variant), "--" if case.algorithm in DASHED else "-"
        for axes, column in (sizes, "frontier"), (times, "level_us"):
            axes.plot(levels["level"], levels[column], color=ink, linestyle=dashes)
            for method, rows in levels.groupby("method"):
                size = 4 if len(levels) < 40 else 2
                axes.plot(rows["level"], rows[column], MARKERS[method], color=ink, markersize=size)
        keys.append(style.key(f"{case.variant}, {case.algorithm}", ink, linestyle=dashes, marker=""))
    every = pd.concat(traces)
    style.log_axis(sizes.yaxis, every["frontier"])
    style.log_axis(times.yaxis, every["level_us"])
    sizes.set(ylabel="Vertices in the frontier")
    times.set(xlabel="Level, from the first source", ylabel="Time of a level (µs)")
    times.xaxis.get_major_locator().set_params(integer=True)
    for axes in sizes, times:
        axes.grid()
    keys += [style.key(name, style.GREY, marker=mark) for name, mark in MARKERS.items() if name in set(every["method"])]
    style.finish(figure, title, cases, keys)


def finding(cases: pd.DataFrame) -> str:
    case = cases.iloc[0]
    levels = levels_of(case["metrics"]["trace"])
    parts = [
        f"{style.count_of(rows['levels'].sum(), f'{method} level')} in {style.number_text(rows['us'].sum())} µs"
        for method, rows in levels.groupby("method", sort=False)
    ]
    return f"The fastest is {case['variant']} with {case['algorithm']}: {', '.join(parts)}."


def chosen(cases: pd.DataFrame) -> pd.DataFrame:
    """The fastest cases of each algorithm in turn, and the slowest of all. `auto` stands for what it repeats."""
    if (cases["variant"] == "auto").any():
        cases = cases[cases["variant"] != "adaptive"]
    cases = fastest(cases, ["variant", "algorithm"]).sort_values("value")
    turns = cases.groupby("algorithm").cumcount().sort_values(kind="stable")
    return cases[cases.index.isin([*turns.index[: MOST_LINES - 1], cases.index[-1]])]


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    cases = cases[cases["value"].notna() & cases["metrics"].map(lambda metrics: "trace" in metrics)]
    cases = cases.assign(
        nnz=metric(cases, "nnz"),
        algorithm=[str(metrics.get("algorithm")) for metrics in cases["metrics"]],
        problem=[
            f"{name} {params.get('precision', 'none')}".removesuffix(" none")
            for name, params in zip(cases["benchmark"], cases["params"], strict=True)
        ],
    )
    for (problem, _), rows in cases.groupby(["problem", "series"], sort=False):
        for dataset in rows.groupby("dataset")["nnz"].max().nlargest(MOST_DATASETS).index:
            lines = chosen(rows[rows["dataset"] == dataset])
            title = f"{problem} on {style.shorten(dataset, 60)}, level by level"
            name = style.slug("traversals", problem, style.shorten(dataset, 60))
            yield Plot(name, title, finding(lines), partial(draw, lines, title), headline=False)
