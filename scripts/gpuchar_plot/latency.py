"""Plots of the latency suite: an overview, bars for each class, and the memory curve."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import latency_machine, style
from .bars import BAR_INCHES, grouped_bars
from .records import metric, param
from .style import Plot

MOST_BARS_IN_A_COLUMN = 24
LONGEST_NAME_IN_TWO_COLUMNS = 30
# The levels that a load form passes through as its footprint grows.
CURVE_LEVELS = {
    "global": {"l1": "L1", "l2": "L2", "l2-far": "far L2", "dram": "DRAM"},
    "const": {"constant": "constant L1", "constant-l1.5": "constant L1.5"},
}
NOTES = {"≥": "a lower bound", "†": "less its helper instruction", "‡": "a mixture of opcodes"}


def note(metrics: dict[str, object], static: bool) -> str:
    is_bound = static and metrics.get("stall_bound") == "lower"
    marks = ("†" if metrics.get("derived") else "") + ("‡" if metrics.get("mixture") else "")
    return ("≥" if is_bound else "") + "{}" + marks


def as_bars(cases: pd.DataFrame) -> pd.DataFrame:
    """A static case stands for the compiler's stall count."""
    stalls = metric(cases, "stall_cycles").where(cases["static"] & (cases["status"] == "ok"))
    opts = param(cases, "opt")
    opts = opts.fillna(opts.max())  # memory has no level of its own
    levels = opts.map(lambda opt: "" if math.isnan(opt) else f"-O{opt:.0f}")
    slots = levels if cases["series"].nunique() == 1 else (cases["series"] + " " + levels).str.strip()
    # The highest level of optimisation comes first, so that it keeps its colour with and without the others.
    ranked = slots[opts.sort_values(ascending=False, kind="stable").index]
    inks = style.cycle(style.PALETTE, ranked)
    return cases.assign(
        value=cases["value"].fillna(stalls),
        group=cases["variant"],
        slot=pd.Categorical(slots, list(inks)),
        ink=slots.map(inks),
        hatch=cases["static"].map({True: "/////", False: ""}),
        note=[note(*pair) for pair in zip(cases["metrics"], cases["static"], strict=True)],
    )


def slot_keys(bars: pd.DataFrame) -> list[Line2D]:
    inks = bars.sort_values("slot").drop_duplicates("slot")
    return [style.key(row.slot, row.ink, marker="s") for row in inks.itertuples() if row.slot]


def axis_label(bars: pd.DataFrame) -> str:
    if bars["static"].all():
        return "Compiler's stall count (cycles)"
    return "Latency (cycles)" + (", or stall count where static" if bars["static"].any() else "")


def draw_class(bars: pd.DataFrame, title: str, figure: Figure) -> None:
    forms, slots = list(bars["group"].unique()), list(bars["slot"].sort_values().unique())
    narrow = max(map(len, forms)) <= LONGEST_NAME_IN_TWO_COLUMNS
    columns = 2 if narrow and len(forms) > 1 and len(forms) * len(slots) > MOST_BARS_IN_A_COLUMN else 1
    rows = math.ceil(len(forms) / columns)
    longest = max(bars["value"].max(), 1)
    logarithmic = longest > 20 * max(bars["value"].min(), 1)
    for column, axes in enumerate(
        style.panels(figure, columns, columns, rows * (len(slots) + 0.35) * BAR_INCHES + 0.2)
    ):
        if logarithmic:
            style.log_axis(axes.xaxis, [1, longest**1.14], style.number_text)
        axes.set_xlim((1, None) if logarithmic else (0, longest * 1.2))
        part = forms[column * rows : (column + 1) * rows]
        grouped_bars(axes, bars.astype({"slot": str}), part, slots, int(logarithmic), style.number_text)
        axes.set_ylim(rows - 0.5, -0.5)
        axes.set_xlabel(axis_label(bars))
    used = "".join(bars["note"][bars["value"].notna()])
    notes = [style.key(f"{sign} {meaning}", marker="") for sign, meaning in NOTES.items() if sign in used]
    style.finish(figure, title, bars, slot_keys(bars) + notes)


def draw_overview(bars: pd.DataFrame, title: str, figure: Figure) -> None:
    classes, slots = list(bars["benchmark"].unique()), list(bars["slot"].sort_values().unique())
    (axes,) = style.panels(figure, 1, 1, len(classes) * (0.1 + 0.05 * len(slots)) + 0.3)
    for (ink, slot), rows in bars.groupby(["ink", "slot"], observed=True):
        counts = rows.groupby(["benchmark", rows["value"].round(1)]).size().reset_index(name="forms")
        y = counts["benchmark"].map(classes.index) + (slots.index(slot) - (len(slots) - 1) / 2) * 0.6 / len(slots)
        axes.scatter(counts["value"], y, s=11 * np.sqrt(counts["forms"]), color=ink, alpha=0.7, linewidths=0)
    style.log_axis(axes.xaxis, bars["value"], style.number_text, base=2)
    axes.set_yticks(range(len(classes)), map(style.shorten, classes))
    axes.set(ylim=(len(classes) - 0.5, -0.5), xlabel=axis_label(bars) + "; a larger dot is more forms")
    axes.grid()
    style.finish(figure, title, bars, slot_keys(bars))


def range_text(bars: pd.DataFrame) -> str:
    sentences = []
    for series, rows in bars.dropna(subset="value").groupby("series", sort=False):
        rows = rows[rows["slot"] == rows["slot"].sort_values().iloc[0]].sort_values("value")
        low, high = rows.iloc[0], rows.iloc[-1]
        sentences.append(
            f"On {series}, {style.count_of(len(rows), 'form')} {'stall' if low['static'] else 'take'} from "
            f"{style.number_text(low['value'])} cycles ({low['variant']}) to {style.number_text(high['value'])} "
            f"({high['variant']}); the median is {style.number_text(rows['value'].median())}."
        )
    return " ".join(sentences)


def level_text(name: str, level: pd.Series) -> str:
    capacity = level["metrics"].get("capacity_bytes")
    return f"{name} {style.number_text(level['value'])} cycles" + (
        f", to {style.bytes_text(capacity)}" if capacity else ""
    )


def name_levels(axes: Axes, curve: pd.DataFrame, levels: pd.DataFrame, names: dict[str, str], ink: str) -> None:
    """Writes each level's name above where the curve is at that level's latency."""
    for _, level in levels.iterrows():
        near = curve["footprint"][(curve["value"] / level["value"] - 1).abs() < 0.07]
        if len(near):
            text = level_text(names[level["variant"]], level).replace(", ", "\n")
            look = {"ha": "right", "va": "bottom", "fontsize": 7, "color": ink}
            axes.annotate(text, (near.max(), level["value"]), (-3, 5), textcoords="offset points", **look)


def draw_curve(curve: pd.DataFrame, levels: pd.DataFrame, names: dict[str, str], title: str, figure: Figure) -> None:
    (axes,) = style.panels(figure, 1, 1, 3)
    inks = style.cycle(style.PALETTE, curve["series"])
    for series, ink in inks.items():
        rows = curve[curve["series"] == series].sort_values("footprint")
        found = levels[(levels["series"] == series) & levels["variant"].isin(names)]
        texts = [level_text(names[level["variant"]], level) for _, level in found.iterrows()]
        label = "\n    ".join([style.shorten(series, 48), *texts])
        style.points(axes, rows["footprint"], rows, color=ink, linestyle="-", markersize=2.5, label=label)
        style.mark_missing(axes, rows["footprint"][rows["value"].isna()], ink)
        if len(inks) == 1:
            name_levels(axes, rows, found, names, ink)
    if len(inks) > 1:  # names beside the curves would cross the other curves
        axes.legend(loc="upper left", fontsize=7, ncols=math.ceil(len(inks) / 2))
    style.log_axis(axes.xaxis, curve["footprint"], style.bytes_text, base=2)
    axes.set_ylim(0, curve["value"].max() * 1.18)
    axes.set(xlabel="Footprint", ylabel="Latency (cycles), with 95% intervals")
    axes.grid()
    style.finish(figure, title, curve)


def curve_plots(points: pd.DataFrame, levels: pd.DataFrame) -> Iterator[Plot]:
    points = points.assign(footprint=param(points, "footprint_bytes"), stride=param(points, "stride_bytes"))
    is_random = points["params"].map(lambda params: params.get("order") != "sequential").astype(bool)
    for load, rows in points[is_random].groupby("variant", sort=False):
        if not rows["value"].count():
            continue
        stride = rows["stride"].mode()[0]  # the few points at other strides serve to find line sizes
        space = next((space for space in CURVE_LEVELS if space in load), "")
        names = CURVE_LEVELS.get(space, {})
        finding = " ".join(
            f"On {series}: " + "; ".join(level_text(names[row["variant"]], row) for _, row in found.iterrows()) + "."
            for series, found in levels[levels["variant"].isin(names)].groupby("series", sort=False)
        )
        title = f"Memory latency against footprint: {load}, a random chase of {stride:.0f}-byte lines"
        draw = partial(draw_curve, rows[rows["stride"] == stride], levels, names, title)
        yield Plot(style.slug("latency-curve", space or load), title, finding, draw)


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    yield from latency_machine.plots(cases)
    has_own_plot = cases["benchmark"].isin(latency_machine.BENCHMARKS) & param(cases, "opt").isna()
    cases = cases[(cases["unit"] == "cycles") & ~has_own_plot]
    is_curve = cases["benchmark"] == "memory-curve"
    bars = as_bars(cases[~is_curve]) if not is_curve.all() else None
    if bars is not None and (bars["value"] > 0).any():
        title = "Latency by class"
        finding = range_text(bars[~bars["benchmark"].isin(["memory", "opcode", "register-banks"])])
        yield Plot("latency-classes", title, finding, partial(draw_overview, bars[bars["value"] > 0], title))
    yield from curve_plots(cases[is_curve], cases[(cases["benchmark"] == "memory") & cases["value"].notna()])
    for name, rows in cases[~is_curve].groupby("benchmark", sort=False):
        bars = as_bars(rows)
        if bars["value"].count():
            title = f"Latency: {name}"
            yield Plot(style.slug("latency", name), title, range_text(bars), partial(draw_class, bars, title), False)
