"""Plots of the pipeline suite, and the timeline of a trace in Chrome's format."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from . import style
from .bars import speedup_plot
from .records import InputError, Json, param
from .sizes import size_plot, without_sweeps
from .style import Plot

TIME_BINS = 1000


def winner_name(variant: str, metrics: Json) -> str:
    """The hybrid with the models of its groups, such as "hybrid (fused + kbk-graph)"."""
    mapping = metrics.get("mapping")
    groups = mapping.get("groups") if variant == "hybrid" and isinstance(mapping, dict) else None
    if not isinstance(groups, list):
        return variant
    return f"hybrid ({' + '.join(str(group.get('model')) for group in groups if isinstance(group, dict))})"


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    measured = cases[~cases["static"]]
    cases = without_sweeps(measured)
    several_sizes = cases.groupby("benchmark")["settings"].transform("nunique") > 1
    groups = cases["benchmark"].mask(several_sizes, cases["benchmark"] + " " + cases["settings"])
    yield from speedup_plot("pipeline-speedup", "Speed-up by model", cases.assign(group=groups))
    pictures = measured["params"].map(lambda p: f" {p['width']}×{p.get('height')}" if "width" in p else "").astype(str)
    sized = measured.assign(
        group=measured["benchmark"].astype(str) + pictures,
        size=param(measured, "size"),
        winner=list(map(winner_name, measured["variant"], measured["metrics"])),
    )
    yield from size_plot("pipeline-sizes", "--size", sized)


def leading_stages(spans: pd.DataFrame, stages: list[str], end_us: float) -> np.ndarray:
    """For each SM and slice of time, the number of the stage whose blocks spent most of it there; NaN for none."""
    edges = np.linspace(0, end_us, TIME_BINS + 1)
    busy = np.zeros((len(stages), int(spans["tid"].max()) + 1, TIME_BINS))
    for (stage, sm), rows in spans.groupby(["name", "tid"]):
        # Block time up to t is the sum of (t - start) over those begun, less that of (t - end) over those ended.
        for times, sign in ((rows["ts"], 1), (rows["ts"] + rows["dur"], -1)):
            ordered = np.sort(times.to_numpy())
            passed = np.searchsorted(ordered, edges)
            busy[stages.index(stage), int(sm)] += sign * np.diff(
                passed * edges - np.append(0, ordered.cumsum())[passed]
            )
    return np.where(busy.max(axis=0) > end_us * 1e-7, busy.argmax(axis=0), np.nan)


def draw_timeline(spans: pd.DataFrame, title: str, figure: Figure) -> None:
    (axes,) = style.panels(figure, 1, 1, 3.2)
    inks = style.cycle(style.PALETTE, spans.sort_values("ts")["name"])
    end_us = (spans["ts"] + spans["dur"]).max()
    cells = leading_stages(spans, list(inks), end_us)
    scale = {"cmap": ListedColormap(list(inks.values())), "vmin": -0.5, "vmax": len(inks) - 0.5}
    axes.imshow(cells, extent=(0, end_us, len(cells) - 0.5, -0.5), aspect="auto", interpolation="none", **scale)
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Time (µs); the colour is the stage with most blocks at work, and white is idle", ylabel="SM")
    style.finish(figure, title, None, [style.key(stage, ink, marker="s") for stage, ink in inks.items()])


def timeline(file: str, trace: Json) -> Plot:
    try:
        events = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        spans = pd.DataFrame(events)[["name", "tid", "ts", "dur"]]
        application, model, gpu = (str(trace["otherData"][name]) for name in ("benchmark", "variant", "gpu"))
    except (KeyError, TypeError):
        raise InputError(f"{file}: not a trace from `gpuchar pipeline --trace`, or an empty one") from None
    shares = spans.groupby("name")["dur"].sum().sort_values(ascending=False) / spans["dur"].sum()
    listed = ", ".join(f"{stage} {share:.0%}" for stage, share in shares.items())
    title = f"SM timeline: {application} under {model}, {gpu}"
    finding = f"In a traced run of {application} under {model}, the blocks' working time goes to: {listed}."
    return Plot(style.slug("pipeline-timeline", application), title, finding, partial(draw_timeline, spans, title))
