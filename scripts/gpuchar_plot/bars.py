"""Horizontal bars in labelled groups, and the speed-up plot that is made of them."""

import math
from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from . import style
from .records import fastest
from .style import Plot
from .verdicts import best_baselines

BAR_INCHES = 0.115
MOST_GROUPS = 24
MOST_NAMED = 4  # variants in a finding
LOWEST_SPEEDUP = 0.1  # plots end here, or one very slow variant would flatten all the others


def grouped_bars(
    axes: Axes, bars: pd.DataFrame, groups: list[str], slots: list[str], origin: float, text: Callable[[float], str]
) -> None:
    """Draws rows with `group`, `slot`, `ink`, `hatch`, `note`, `status`, `value`, `low` and `high`.

    `note` is the label, with {} for the value. A row with no value gets its status in words, and no bar.
    """
    height = 0.84 / len(slots)
    bars = bars[bars["group"].isin(groups)]
    y = bars["group"].map(groups.index).astype(float) + (bars["slot"].map(slots.index) - (len(slots) - 1) / 2) * height
    for position, bar in zip(y, bars.itertuples(), strict=True):
        if math.isnan(bar.value):
            end, label = origin, bar.status if bar.status != "ok" else "no figure"
        else:
            end, label = max(origin, bar.value, bar.high), bar.note.format(text(bar.value))
            look = {"color": bar.ink, "hatch": bar.hatch, "edgecolor": "white", "linewidth": 0}
            axes.barh(position, bar.value - origin, height * 0.92, origin, **look)
        ink = style.GREY if math.isnan(bar.value) else style.BLACK
        offset = {"xytext": (2, 0), "textcoords": "offset points"}
        axes.annotate(label, (end, position), va="center", fontsize=6, color=ink, **offset).set_in_layout(False)
    axes.hlines(y, bars["low"], bars["high"], style.BLACK, lw=0.7)
    axes.set_yticks(range(len(groups)), [style.shorten(group, 72) for group in groups], fontsize=7)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def speedups(cases: pd.DataFrame, baseline: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The cases with their speed-up as the value, and as its interval the widest that the two times' allow."""
    base = cases[keys].merge(baseline[[*keys, "value", "low", "high"]], on=keys, how="left").set_index(cases.index)
    return cases.assign(
        value=base["value"] / cases["value"], low=base["low"] / cases["high"], high=base["high"] / cases["low"]
    )


def geomean_text(ratios: pd.DataFrame, inputs: int) -> str:
    """The geomeans of the best variants and the worst, with how many inputs each covers where that is not all."""
    scores = [(style.geomean(rows["value"]), name, rows["value"].count()) for name, rows in ratios.groupby("variant")]
    texts = [
        f"{name} {score:.3g}×" + (f" (on {count:,})" if count < inputs else "")
        for score, name, count in sorted((score for score in scores if score[2]), reverse=True)
    ]
    if len(texts) <= MOST_NAMED + 2:
        return ", ".join(texts)
    return f"{', '.join(texts[:MOST_NAMED])}, then {len(texts) - MOST_NAMED - 1} others down to {texts[-1]}"


def mark_cut_bars(axes: Axes) -> None:
    """Points an arrow along each bar that runs off the left edge."""
    left = axes.get_xlim()[0]
    y = [bar.get_center()[1] for bar in axes.patches if bar.get_x() + bar.get_width() < left]
    axes.plot([0.02] * len(y), y, "<", color="white", markersize=3, transform=axes.get_yaxis_transform())


def draw_speedups(ratios: pd.DataFrame, title: str, figure: Figure) -> None:
    groups = list(ratios["group"].unique())
    if len(groups) > MOST_GROUPS:
        title += f" ({MOST_GROUPS} of {len(groups):,} inputs, evenly spaced by gain)"
        ranked = ratios.groupby("group")["value"].max().sort_values().index
        groups = [ranked[round(i * (len(ranked) - 1) / (MOST_GROUPS - 1))] for i in range(MOST_GROUPS)]
    hatches = style.cycle(("", "/////", ".....", "xxxxx"), ratios["series"])
    variants = style.variants(ratios[ratios["status"] != "skipped"])
    ratios = ratios[ratios["variant"].isin(variants)]
    slots = [variant + series for variant in variants for series in hatches]
    bars = ratios.assign(
        slot=ratios["variant"] + ratios["series"],
        ink=ratios["variant"].map(style.colour),
        hatch=ratios["series"].map(hatches),
        note="{}",
    )
    columns = 2 if len(groups) * len(slots) > 36 else 1
    rows = math.ceil(len(groups) / columns)
    span = [1, max(bars["value"].min(), LOWEST_SPEEDUP), max(bars["value"].max(), 1) * 1.5]
    for column, axes in enumerate(style.panels(figure, columns, columns, rows * (len(slots) + 1) * BAR_INCHES)):
        style.log_axis(axes.xaxis, span, lambda value: f"{value:g}×")
        grouped_bars(axes, bars, groups[column * rows : (column + 1) * rows], slots, 1, lambda value: f"{value:.3g}×")
        axes.set_ylim(rows - 0.5, -0.5)
        mark_cut_bars(axes)
        axes.axvline(1, color=style.BLACK, linewidth=0.8)
        axes.set_xlabel("Speed-up over the best baseline of each case")
    keys = [style.key(variant, style.colour(variant), marker="s") for variant in variants]
    if len(hatches) > 1:
        look = {"facecolor": style.GREY, "edgecolor": "white"}
        keys += [Patch(label=style.shorten(name, 48), hatch=hatch, **look) for name, hatch in hatches.items()]
    style.finish(figure, title, ratios, keys)


def speedup_plot(name: str, title: str, cases: pd.DataFrame) -> list[Plot]:
    """Each variant at its best settings against the best baseline, for each `group` of the cases."""
    best = fastest(cases, ["series", "group", "variant"])
    baselines = best_baselines(best, ["series", "group"])
    ratios = speedups(best[best["group"].isin(baselines["group"])], baselines, ["series", "group"])
    if ratios["value"].count() <= len(baselines):
        return []
    finding = " ".join(
        f"On {series}, the geomean speed-up over the best baseline on "
        f"{style.count_of(rows['group'].nunique(), 'input')} is: {text}."
        for series, rows in ratios.groupby("series", sort=False)
        if (text := geomean_text(rows[rows["role"] == "candidate"], rows["group"].nunique()))
    )
    return [Plot(name, title, finding, partial(draw_speedups, ratios, title))]
