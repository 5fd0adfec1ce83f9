"""Plots of the nested suite."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from . import style
from .bars import speedup_plot
from .records import fastest, metric, param
from .sizes import size_plot, without_sweeps
from .style import Plot


def draw_launch_cost(cases: pd.DataFrame, title: str, figure: Figure) -> None:
    (axes,) = style.panels(figure, 1, 1, 3.2)
    markers, dashes = (style.cycle(choices, cases["series"]) for choices in (style.MARKERS, style.DASHES))
    for (variant, series), rows in cases.sort_values("children").groupby(["variant", "series"]):
        ink = style.colour(variant)
        style.points(axes, rows["children"], rows, color=ink, marker=markers[series], linestyle=dashes[series])
        style.mark_missing(axes, rows["children"][rows["value"].isna()], ink)
    style.log_axis(axes.xaxis, cases["children"], style.number_text, base=2)
    style.log_axis(axes.yaxis, cases["value"])
    axes.set(xlabel="Children launched", ylabel="Time (µs), with 95% intervals")
    axes.grid()
    keys = [style.key(variant, style.colour(variant), linestyle="-") for variant in style.variants(cases)]
    keys += [style.key("missing", marker="x")] if cases["value"].isna().any() else []
    if len(markers) > 1:
        keys += [style.key(name, style.GREY, marker=markers[name], linestyle=dashes[name]) for name in markers]
    style.finish(figure, title, cases, keys)


def cost_text(cases: pd.DataFrame) -> str:
    sentences = []
    for series, rows in cases.dropna(subset="value").groupby("series", sort=False):
        most = rows[rows["children"] == rows["children"].max()].sort_values("value")
        times = ", ".join(f"{row.variant} {style.number_text(row.value)} µs" for row in most.itertuples())
        sentences.append(f"On {series}, {rows['children'].max():,.0f} children take: {times}.")
    return " ".join(sentences)


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    cases = cases[~cases["static"] & (cases["benchmark"] != "table-check")]
    is_cost = cases["benchmark"] == "launch-cost"
    costs = cases.assign(children=param(cases, "children"))[is_cost].dropna(subset="children")
    for shape, rows in costs.groupby("input", sort=False):
        if rows["value"].count() and rows["children"].nunique() > 1:
            rows = fastest(rows, ["series", "variant", "children"])
            title = "Launch cost against children" + (f" ({shape})" if shape else "")
            name = style.slug("nested-launch-cost", shape if costs["input"].nunique() > 1 else "")
            yield Plot(name, title, cost_text(rows), partial(draw_launch_cost, rows, title))
    applications = cases.assign(group=(cases["benchmark"] + " " + cases["dataset"]).str.strip())[~is_cost]
    yield from speedup_plot(
        "nested-speedup", "Speed-up by mode, each at its best threshold", without_sweeps(applications)
    )
    # Graphs of one generator differ only in the numbers of their names.
    families = applications["group"].str.replace(r"gen:|[,-]\w*=?\d.*", "", regex=True)
    sized = applications.assign(group=families, size=metric(applications, "parents"), winner=applications["variant"])
    yield from size_plot("nested-sizes", "Parents", sized)
