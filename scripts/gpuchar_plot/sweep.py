"""Plots of the schedule sweep. A schedule stands for its best settings on each dataset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullLocator

from . import style, traversal
from .bars import LOWEST_SPEEDUP, MOST_NAMED, geomean_text, speedups
from .records import Json, fastest, metric
from .style import Plot
from .verdicts import best_baselines, leaders

PROBLEM_PARAMS = ("precision", "columns", "dense_order", "sources", "offset_bits", "cache")  # the others only tune
DATASET = ["series", "dataset"]
DRAWN = [*DATASET, "variant", "static", "value", "low", "high", "role", "verdict", "secondary", "nnz", "skew"]
MOST_NAMED_ROWS = 60
MOST_LINES = 10  # in one panel of a profile
FEW_DATASETS = 5  # below this a profile says little, and the report opens the heat map
SIZE_BANDS = 40
MISSING = "#bdbdbd"


@dataclass
class Problem:
    """One workload at one precision: a row of `cases` per series, dataset and variant."""

    title: str
    cases: pd.DataFrame

    @cached_property
    def baseline(self) -> tuple[str, pd.DataFrame]:
        """With no baseline in the records, the best schedule stands in."""
        if len(baselines := best_baselines(self.cases, DATASET)):
            return "the best baseline", baselines
        return "the best schedule", self.cases[self.cases["verdict"] == "best"]

    def against_best(self) -> pd.DataFrame:
        return self.cases.assign(value=self.cases["value"] / self.cases.groupby(DATASET)["value"].transform("min"))


def problem_name(benchmark: str, params: Json) -> str:
    values = [(name, params[name]) for name in PROBLEM_PARAMS if params.get(name) not in (None, "none", "warm")]
    return ", ".join([benchmark, *(value if name == "precision" else f"{name} {value}" for name, value in values)])


def with_shapes(cases: pd.DataFrame) -> pd.DataFrame:
    """Adds `nnz` and `skew`. A failed case may lack them, and takes them from another on its dataset."""
    shapes = pd.DataFrame({"nnz": metric(cases, "nnz"), "skew": metric(cases, "max_row") / metric(cases, "mean_row")})
    return cases.join(shapes.groupby(cases["dataset"]).transform("first"))


def with_layouts(cases: pd.DataFrame) -> pd.DataFrame:
    """A variant that re-encodes the matrix says so in its name, since it has paid for that beforehand."""
    names = cases["variant"]
    prepared = names.isin(names[cases["metrics"].map(lambda metrics: metrics.get("layout") == "prepared")])
    names = names.mask(prepared & names.str.startswith("cusparse-"), style.OTHER_FORMATS)
    return cases.assign(variant=names.mask(prepared, names + style.PREPARED))


def draw_small_multiples(problem: Problem, shown: pd.DataFrame, x: str, figure: Figure) -> list[Axes]:
    variants = style.variants(shown)
    markers = style.cycle(style.MARKERS, problem.cases["series"])
    grid = style.panels(figure, len(variants), 4 if len(variants) > 6 else 3, 1.4, sharex=True, sharey=True)
    for axes, variant in zip(grid, variants, strict=True):
        ink, rows = style.colour(variant), shown[shown["variant"] == variant]
        for series, part in rows.groupby("series"):
            style.points(axes, part[x], part, color=ink, marker=markers[series], zorder=3)
        missing = rows["value"].isna()
        style.mark_missing(axes, rows[x][missing], ink)
        axes.set_title(style.shorten(variant, 26) + (f"\n{missing.sum():,} missing (×)" if missing.any() else ""))
        axes.grid()
    style.log_axis(grid[0].xaxis, shown[x])
    return grid


def draw_time(problem: Problem, title: str, figure: Figure) -> None:
    """Each dataset's best baseline and best candidate: their times above, and their ratio below."""
    cases, baseline = problem.cases, best_baselines(problem.cases, DATASET)
    ours = fastest(cases[(cases["role"] == "candidate") & ~cases["secondary"]], DATASET)
    ours = ours if len(ours) else fastest(cases[cases["role"] == "candidate"], DATASET)
    gains = speedups(ours, baseline, DATASET).dropna(subset="value")
    markers = style.cycle(style.MARKERS, cases["series"])
    grid = style.panels(figure, 2 if len(gains) else 1, 1, 2.6 if len(gains) else 3.4, sharex=True)
    size = 1.6 if len(ours) > style.MANY_POINTS else 4.5
    for series, rows in baseline.groupby("series"):
        hollow = {"markerfacecolor": "none", "markeredgewidth": size / 7, "markersize": size}
        style.points(grid[0], rows["nnz"], rows, color=style.SLATE, marker=markers[series], **hollow)
    for axes, shown in zip(grid, (ours, gains), strict=False):
        for (variant, series), rows in shown.groupby(["variant", "series"]):
            style.points(axes, rows["nnz"], rows, color=style.colour(variant), marker=markers[series], markersize=size)
        axes.grid()
    style.log_axis(grid[0].xaxis, cases["nnz"])
    style.log_axis(grid[0].yaxis, [*ours["value"], *baseline["value"]])
    grid[0].set_ylabel("Time (µs), with 95% intervals")
    if len(gains):
        style.log_axis(grid[1].yaxis, [1, *gains["value"]], lambda value: f"{value:g}×")
        grid[1].axhline(1, color=style.BLACK, linewidth=0.7)
        grid[1].set_ylabel("Speed-up over the best baseline")
    grid[-1].set_xlabel("Entries; the colour is the best candidate on each dataset")
    keys = [style.key("the best baseline", style.SLATE, markerfacecolor="none")] if len(baseline) else []
    keys += [style.key(variant, style.colour(variant)) for variant in style.variants(ours)]
    style.finish(figure, title, cases, keys + style.series_keys(markers))


def draw_skew(problem: Problem, ratios: pd.DataFrame, title: str, figure: Figure) -> None:
    grid = draw_small_multiples(problem, ratios, "skew", figure)
    span = [1, *ratios["value"].clip(lower=LOWEST_SPEEDUP)]
    style.log_axis(grid[0].yaxis, span, lambda value: f"{value:g}×")
    below = ratios[ratios["value"] < grid[0].get_ylim()[0]]
    for axes, variant in zip(grid, style.variants(ratios), strict=True):
        axes.axhline(1, color=style.BLACK, linewidth=0.7, zorder=4)
        x = below["skew"][below["variant"] == variant]
        look = {"color": style.colour(variant), "markersize": 3, "transform": axes.get_xaxis_transform()}
        axes.plot(x, [0.025] * len(x), "v", scaley=False, **look)
    style.label_grid(figure, grid, "Longest row / mean row", f"Speed-up over {problem.baseline[0]}, with intervals")
    keys = style.series_keys(style.cycle(style.MARKERS, problem.cases["series"]))
    keys += [style.key("below the scale", marker="v")] if len(below) else []
    style.finish(figure, title, ratios, keys)


def draw_shares(axes: Axes, ratios: pd.DataFrame, variants: list[str], datasets: int) -> None:
    """One panel of a profile. A dataset that a variant did not finish never counts for it."""
    limit = float(np.clip(ratios["value"].fillna(1).quantile(0.97) * 1.3, 2, 16))
    # Lines that lie on top of each other differ in their dashes.
    for variant, dashes in style.cycle(style.DASHES, variants).items():
        within = np.sort(ratios["value"][ratios["variant"] == variant].dropna().to_numpy())
        shares = 100 * np.append(np.arange(len(within) + 1), len(within)) / datasets
        x = np.concatenate(([1], within, [max([limit, *within[-1:]])]))
        axes.step(x, shares, where="post", color=style.colour(variant), linestyle=dashes)
    axes.set_xscale("log")
    ticks = [tick for tick in (1, 1.25, 1.5, 2, 3, 4, 6, 8, 16) if tick <= limit and (tick != 1.25 or limit < 6)]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(0.99, limit), ylim=(0, 101), xlabel="Time over the fastest on the dataset")
    axes.grid()
    names = [style.shorten(variant, 26) for variant in variants]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.17), "ncols": 4 // axes.get_gridspec().ncols}
    axes.legend(axes.lines, names, fontsize=7, columnspacing=1, **place)


def draw_profile(problem: Problem, title: str, figure: Figure) -> None:
    """Dolan and Moré's performance profile: a row for each series, and the slower variants in a second panel."""
    ratios = problem.against_best()
    ranked = list(
        np.log(ratios["value"].fillna(16).clip(upper=16)).groupby(ratios["variant"]).mean().sort_values().index
    )
    half = math.ceil(len(ranked) / 2)
    parts = {"": ranked} if len(ranked) <= MOST_LINES else {"Leading": ranked[:half], "Trailing": ranked[half:]}
    groups = ratios.groupby("series", sort=False)
    grid = iter(style.panels(figure, len(groups) * len(parts), len(parts), 3.6, sharey=True))
    for series, rows in groups:
        datasets = rows["dataset"].nunique()
        for (part, variants), axes in zip(parts.items(), grid, strict=False):
            draw_shares(axes, rows[rows["variant"].isin(variants)], variants, datasets)
            axes.set_title(", ".join(filter(None, [part and f"{part} schedules", series * (len(groups) > 1)])))
            if variants[0] == ranked[0]:
                axes.set_ylabel(f"Share of {style.count_of(datasets, 'dataset')} within that (%)")
    style.finish(figure, title, ratios)


def draw_cells(axes: Axes, table: pd.DataFrame, norm: Normalize, slowdowns: bool) -> None:
    shades = matplotlib.colormaps["YlGnBu" if slowdowns else "YlGnBu_r"].with_extremes(bad=MISSING)
    axes.imshow(table.to_numpy(dtype=float), cmap=shades, norm=norm, aspect="auto", interpolation="nearest")
    names = [style.shorten(name, 44) for name in table.columns]
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor", fontsize=7)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_yticks(range(len(table)), map(style.shorten, table.index), fontsize=6.5)
    for (row, column), value in np.ndenumerate(table.to_numpy(dtype=float)):
        dark = not math.isnan(value) and (norm(value) > 0.5) == slowdowns
        text = "–" if math.isnan(value) else f"{value:.2f}" if value < 10 else f"{value:.0f}"
        look = {"ha": "center", "va": "center", "fontsize": 5.5, "color": "white" if dark else "black"}
        axes.text(column, row, text, look, in_layout=False)


def box_leaders(axes: Axes, rows: pd.DataFrame, table: pd.DataFrame) -> None:
    for case in rows[rows["verdict"].isin(["best", "tied"])].itertuples():
        corner = table.columns.get_loc(case.variant) - 0.5, table.index.get_loc(case.dataset) - 0.5
        dashes = "-" if case.verdict == "best" else ":"
        axes.add_artist(Rectangle(corner, 1, 1, fill=False, linewidth=0.8, linestyle=dashes, clip_on=False))


def banded(table: pd.DataFrame, sizes: pd.Series, slowdowns: bool) -> pd.DataFrame:
    """Merges neighbouring rows. Since a band hides its missing cells, each column's name counts them."""
    bands = np.arange(len(table)) * SIZE_BANDS // len(table)
    means = np.exp(np.log(table).groupby(bands).mean()) if slowdowns else table.groupby(bands).mean()
    means.index = [f"to {style.si_text(float(f'{size:.2g}'))}" for size in sizes.groupby(bands).max()]
    means.columns = [f"{name} ({count:,} missing)" if count else name for name, count in table.isna().sum().items()]
    return means


def draw_heat_map(cells: pd.DataFrame, title: str, slowdowns: bool, figure: Figure) -> None:
    """A row per dataset, by size. The cells are times over the row's fastest, or else shares from 0 to 1."""
    sizes = cells.groupby("dataset", sort=False)["nnz"].first().sort_values(na_position="first")
    many = len(sizes) > MOST_NAMED_ROWS
    norm = LogNorm(1, 10) if slowdowns else Normalize(0, 1)
    groups = cells.groupby("series", sort=False)
    grid = style.panels(figure, len(groups), 1, 0.9 + 0.135 * (SIZE_BANDS if many else max(len(sizes), 7)))
    for axes, (series, rows) in zip(grid, groups, strict=True):
        table = rows.pivot(index="dataset", columns="variant", values="value")
        table = table.reindex(index=sizes.index, columns=style.variants(cells))
        draw_cells(axes, banded(table, sizes, slowdowns) if many else table, norm, slowdowns)
        axes.set_title(series if len(groups) > 1 else "")
        if not many:
            box_leaders(axes, rows, table)
        else:
            axes.set_ylabel(f"Entries: {'geo' if slowdowns else ''}means of {len(sizes):,} datasets, in equal bands")
    bar = figure.colorbar(grid[0].images[0], ax=grid, aspect=40, extend="max" if slowdowns else "neither")
    bar.set_label(
        "Time over the fastest; the best is boxed, and its ties dotted" if slowdowns else "Share of lanes at work"
    )
    if slowdowns:
        bar.set_ticks([1, 1.5, 2, 3, 5, 10], labels=["1×", "1.5×", "2×", "3×", "5×", "10×"])
        bar.minorticks_off()
    is_whole = cells["value"].count() == len(groups) * len(sizes) * cells["variant"].nunique()
    keys = [] if is_whole else [style.key("missing: failed, skipped or not run", MISSING, marker="s")]
    style.finish(figure, title, cells, keys)


def wins_text(problem: Problem) -> str:
    sentences = []
    for series, rows in leaders(problem.cases, DATASET).groupby("series", sort=False):
        wins = rows["variant"][rows["alone"]].value_counts()
        listed = [f"{name} wins {count:,}" for name, count in wins[:MOST_NAMED].items()]
        listed += [f"others win {wins[MOST_NAMED:].sum():,}"] if len(wins) > MOST_NAMED else []
        listed += [style.count_of(ties, "tie")] if (ties := rows["dataset"][~rows["alone"]].nunique()) else []
        datasets = style.count_of(rows["dataset"].nunique(), "dataset")
        sentences.append(f"{problem.title} on {series}, {datasets}: {', '.join(listed)}.")
    return " ".join(sentences)


def gains_text(problem: Problem, ratios: pd.DataFrame) -> str:
    return " ".join(
        f"{problem.title} on {series}, geomean speed-up over {problem.baseline[0]}: "
        f"{geomean_text(rows, rows['dataset'].nunique())}."
        for series, rows in ratios.groupby("series", sort=False)
        if rows["value"].count()
    )


def measured_plots(problem: Problem) -> Iterator[Plot]:
    name, cases = style.slug("sweep", problem.title), problem.cases
    baselines = cases["variant"][cases["role"] == "baseline"].unique()
    ratios = speedups(cases[~cases["variant"].isin(baselines)], problem.baseline[1], DATASET)
    wins, few = wins_text(problem), cases["dataset"].nunique() < FEW_DATASETS
    title = f"Performance profile: {problem.title}"
    yield Plot(f"{name}-profile", title, wins, partial(draw_profile, problem, title), not few)
    title = f"Schedules by dataset: {problem.title}"
    missing = cases["value"].isna().sum()
    finding = wins + (f" There is no time in {missing:,} of the {len(cases):,} cells." if missing else "")
    yield Plot(f"{name}-heatmap", title, finding, partial(draw_heat_map, problem.against_best(), title, True), few)
    if cases["nnz"].gt(0).any():
        title = f"Time against entries: {problem.title}"
        finding = f"The datasets have from {cases['nnz'].min():,.0f} to {cases['nnz'].max():,.0f} entries."
        yield Plot(f"{name}-time", title, finding, partial(draw_time, problem, title), False)
    if (ratios["skew"].notna() & ratios["value"].notna()).any():
        title = f"Speed-up against row skew: {problem.title}"
        yield Plot(f"{name}-skew", title, gains_text(problem, ratios), partial(draw_skew, problem, ratios, title))


def static_plots(title: str, cases: pd.DataFrame) -> Iterator[Plot]:
    shares = cases.assign(value=metric(cases, "lane_utilisation").where(cases["status"] == "ok"))
    cells = shares.sort_values("value", ascending=False).drop_duplicates([*DATASET, "variant"]).sort_index()
    cells = cells[cells.groupby("variant")["value"].transform("count") > 0]
    if len(cells):
        means = cells.groupby("variant")["value"].mean().sort_values()
        finding = (
            f"{title}, by a static model: mean lane utilisation is from {means.iloc[0]:.0%} ({means.index[0]}) to "
            f"{means.iloc[-1]:.0%} ({means.index[-1]})."
        )
        heading = f"Lane utilisation: {title}"
        yield Plot(style.slug("sweep", title, "lanes"), heading, finding, partial(draw_heat_map, cells, heading, False))


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    cases = with_layouts(with_shapes(cases))
    kinds = cases.drop_duplicates(["benchmark", "settings"])
    titles = {(kind.benchmark, kind.settings): problem_name(kind.benchmark, kind.params) for kind in kinds.itertuples()}
    problems = cases.assign(
        title=list(map(titles.get, zip(cases["benchmark"], cases["settings"], strict=True)))
    ).groupby(["title", "static"], sort=False)
    for (title, static), rows in sorted(problems, key=lambda problem: -problem[1]["dataset"].nunique()):
        if static:
            yield from static_plots(title, rows)
        elif rows["value"].count():
            yield from measured_plots(Problem(title, fastest(rows[DRAWN], [*DATASET, "variant"])))
    yield from traversal.plots(cases)
