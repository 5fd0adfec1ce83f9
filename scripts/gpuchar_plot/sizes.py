"""Time against the size of the input, and where the winner changes."""

from functools import partial
from itertools import groupby

import pandas as pd
from matplotlib.figure import Figure

from . import style
from .records import fastest
from .style import Plot

FEWEST_SIZES = 3


def without_sweeps(cases: pd.DataFrame) -> pd.DataFrame:
    """Leaves out the cases of `--sweep`, unless there are no others."""
    swept = cases["params"].map(lambda params: "sweep" in params).astype(bool)
    return cases if swept.all() else cases[~swept]


def winners(cases: pd.DataFrame) -> pd.DataFrame:
    """One for each size. A candidate wins only if no baseline ties with it."""
    timed = cases[cases["value"].notna() & (cases["role"] != "bound")]
    leads = timed["verdict"].isin(["best", "tied"])
    ranked = timed.assign(rank=~leads * 2 + (leads & (timed["role"] != "baseline"))).sort_values(["rank", "value"])
    return ranked.drop_duplicates(["series", "group", "size"]).sort_values("size")


def crossings_text(won: pd.DataFrame) -> str:
    spans = []
    for name, rows in groupby(won.itertuples(), lambda row: row.winner):
        sizes = [f"{row.size:,.0f}" for row in rows]
        spans.append(f"{name} at {sizes[0]}" if len(sizes) == 1 else f"{name} from {sizes[0]} to {sizes[-1]}")
    return ", then ".join(spans)


def draw_sizes(cases: pd.DataFrame, title: str, unit: str, figure: Figure) -> None:
    groups = cases.groupby("group", sort=False)
    grid = style.panels(figure, len(groups), min(len(groups), 3), 1.9)
    dashes = style.cycle(style.DASHES, cases["series"])
    for axes, (group, rows) in zip(grid, groups, strict=True):
        for (variant, series), line in rows.sort_values("size").groupby(["variant", "series"]):
            look = {"color": style.colour(variant), "marker": "o", "markersize": 2.5, "linestyle": dashes[series]}
            axes.plot(line["size"], line["value"], **look)
        won = winners(rows)
        axes.scatter(won["size"], won["value"], 60, "none", edgecolors=won["variant"].map(style.colour), zorder=3)
        style.log_axis(axes.xaxis, rows["size"])
        style.log_axis(axes.yaxis, rows["value"])
        axes.set_title(style.shorten(str(group)))
        axes.grid()
    style.label_grid(figure, grid, unit, "Time (µs)")
    keys = [style.key(variant, style.colour(variant), linestyle="-") for variant in style.variants(cases)]
    keys.append(style.key("winner", markerfacecolor="none", markersize=7))
    keys += [style.key(name, style.GREY, marker="", linestyle=dashes[name]) for name in dashes if len(dashes) > 1]
    style.finish(figure, title, cases, keys)


def size_plot(name: str, unit: str, cases: pd.DataFrame) -> list[Plot]:
    """A panel for each `group` with several values of `size`. A case's `winner` is what the finding calls it."""
    cases = cases.dropna(subset=["size", "value"])
    # A variant that ran at one size alone would win there unopposed by the rest of its line.
    cases = cases[cases.groupby(["series", "group", "variant"])["size"].transform("nunique") >= FEWEST_SIZES]
    if cases.empty:
        return []
    cases = fastest(cases, ["series", "group", "variant", "size"])
    title = "Time against size, and the winner at each"
    finding = " ".join(
        f"On {series}, the winner by size is: "
        + "; ".join(f"{group}: {crossings_text(won)}" for group, won in rows.groupby("group"))
        + "."
        for series, rows in winners(cases).groupby("series")
    )
    return [Plot(name, title, finding, partial(draw_sizes, cases, title, unit), headline=False)]
