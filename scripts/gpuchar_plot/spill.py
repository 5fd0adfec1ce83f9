"""Plots of the spill suite: a panel per kernel, against the registers that each variant came out with."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import style
from .records import fastest, metric, param
from .style import Plot

PICK = {"marker": "o", "markersize": 9, "markerfacecolor": "none", "markeredgewidth": 0.9, "linestyle": ""}


def draw_kernel(axes: Axes, rows: pd.DataFrame, markers: dict[str, str]) -> None:
    for (variant, series), part in rows.groupby(["variant", "series"]):
        ink = style.colour(variant)
        style.points(axes, part["x"], part, color=ink, marker=markers[series], markersize=4)
        style.mark_missing(axes, part["x"][part["value"].isna()], ink)
    picks = rows[metric(rows, "predicted_rank") == 1]
    axes.plot(picks["x"], picks["value"], color=style.VERMILION, **PICK)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 8, 10], min_n_ticks=1))
    axes.margins(0.12)
    axes.grid()


def draw(
    cases: pd.DataFrame, title: str, label: str, adjust: Callable[[Axes, pd.DataFrame], None], figure: Figure
) -> None:
    markers = style.cycle(style.MARKERS, cases["series"])
    kernels = cases.groupby("benchmark", sort=False)
    grid = style.panels(figure, len(kernels), 3, 1.9 if len(kernels) > 1 else 3)
    for axes, (kernel, rows) in zip(grid, kernels, strict=True):
        draw_kernel(axes, rows, markers)
        adjust(axes, rows)
        axes.set_title(style.shorten(kernel))
    style.label_grid(figure, grid, "Registers per thread", label)
    keys = [style.key(variant, style.colour(variant)) for variant in style.variants(cases)]
    keys += [style.key("predictor's pick", style.VERMILION, **PICK)]
    keys += [style.key("missing", marker="x")] if cases["value"].isna().any() else []
    style.finish(figure, title, cases, keys + style.series_keys(markers))


def mark_default(axes: Axes, rows: pd.DataFrame) -> None:
    for value in rows["value"][rows["role"] == "baseline"].dropna():
        axes.axhline(value, color=style.BLACK, linewidth=0.6, linestyle=":")
        axes.update_datalim([(0, 0.95 * value), (0, 1.05 * value)], updatex=False)  # or noise would fill the panel
    axes.autoscale_view()


def whole_range(axes: Axes, _: pd.DataFrame) -> None:
    axes.set_ylim(0, 112)
    axes.set_yticks(range(0, 101, 25))


def gains_text(cases: pd.DataFrame) -> str:
    sentences = []
    heavy = cases["benchmark"].isin(cases["benchmark"][metric(cases, "heavy") == 1])
    for (series, is_heavy), rows in cases.groupby([cases["series"], heavy], sort=False):
        chosen = fastest(rows[~rows["secondary"]], ["benchmark"])
        default, best, pick = (
            part.groupby("benchmark")["value"].min()
            for part in (rows[rows["role"] == "baseline"], chosen, rows[metric(rows, "predicted_rank") == 1])
        )
        gains = (default / best).dropna()
        if len(gains):
            sentences.append(
                f"On {series}, the best build is {style.geomean(gains):.3f}× the default's speed (geomean of "
                f"{style.count_of(len(gains), 'heavy kernel' if is_heavy else 'kernel')}), "
                f"and at most {gains.max():.2f}×, on {gains.idxmax()}."
            )
        if (default / pick).count():
            sentences.append(f"The predictor's pick is {style.geomean(default / pick):.3f}× the default's speed.")
    return " ".join(sentences)


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    cases = cases[~cases["reason"].fillna("").str.startswith("the search stopped")]
    several_sizes = cases.groupby("benchmark")["dataset"].transform("nunique") > 1
    cases = cases.assign(benchmark=cases["benchmark"].mask(several_sizes, cases["dataset"]))
    # Variants at one register count stand a little apart, or one would hide the others.
    registers = metric(cases, "registers").fillna(param(cases, "regs"))
    spread = registers.groupby(cases["benchmark"]).transform(lambda counts: counts.max() - counts.min())
    cases = cases.assign(x=registers + 0.025 * spread * cases["variant"].map({"local": -1, "demote": 1}).fillna(0))
    cases = cases[cases["x"].notna()]
    measured = cases[~cases["static"]]
    if measured["value"].count():
        title = "Time against registers"
        label = "Time (µs), with 95% intervals"
        yield Plot("spill-time", title, gains_text(measured), partial(draw, measured, title, label, mark_default))
    occupancy = 100 * metric(cases, "occupancy").where(cases["status"] == "ok")
    if occupancy.count():
        title = "Occupancy against registers"
        by_default = occupancy[cases["variant"] == "default"].groupby(cases["benchmark"]).max()
        raised = (occupancy.groupby(cases["benchmark"]).max() - by_default > 0).sum()
        finding = f"Fewer registers raise the occupancy of {raised} of {style.count_of(len(by_default), 'kernel')}."
        shown = cases.assign(value=occupancy, low=math.nan, high=math.nan)
        label = "Occupancy (% of the SM's warps), computed"
        yield Plot("spill-occupancy", title, finding, partial(draw, shown, title, label, whole_range))
