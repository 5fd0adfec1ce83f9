"""Plots of the latency suite's slower probes: the L2 map, the TLB and instruction-cache curves, and the roofline."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from . import style
from .records import Json, metric
from .style import Plot

BENCHMARKS = ("l2-map", "tlb", "instruction-cache", "peak")
ROOF_LEVELS = {"dram": "DRAM", "l2": "L2", "shared": "shared"}
SCALAR_TYPES = {"mad.lo.s32": "s32", "dp4a.s32.s32": "s8 (dp4a)"}


def having(cases: pd.DataFrame, name: str) -> pd.DataFrame:
    return cases[np.array([bool(metrics.get(name)) for metrics in cases["metrics"]], dtype=bool)]


def map_order(cases: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """SMs and lines by partition and then by their mean latency, in one order for all the maps of a GPU."""
    parted = having(cases, "partitions")
    metrics = (parted if len(parted) else cases)["metrics"].iloc[0]
    cycles = np.array(metrics["cycles_by_sm"])
    sms = np.array(metrics.get("partition_of_sm", [0] * cycles.shape[0]))
    lines = np.array(metrics.get("partition_of_line", [0] * cycles.shape[1]))
    return np.lexsort((cycles.mean(axis=1), sms)), np.lexsort((cycles[sms == 0].mean(axis=0), lines))


def draw_maps(cases: pd.DataFrame, title: str, figure: Figure) -> None:
    grid = style.panels(figure, len(cases), 2, 3)
    style.finish(figure, title, cases)  # a colour bar needs the layout engine to be set first
    for axes, (_, case) in zip(grid, cases.iterrows(), strict=True):
        sms, lines = map_order(cases[cases["series"] == case["series"]])
        cycles = np.array(case["metrics"]["cycles_by_sm"])[np.ix_(sms, lines)]
        image = axes.imshow(cycles, aspect="auto", interpolation="nearest", cmap="viridis")
        figure.colorbar(image, ax=axes, label="Latency (cycles)")
        name = case["variant"] + (f", {style.shorten(case['series'])}" if cases["series"].nunique() > 1 else "")
        axes.set(title=name, xlabel="Line, by partition and latency", ylabel="SM, by partition and latency")


def map_text(case: pd.Series) -> str:
    metrics, cycles = case["metrics"], np.array(case["metrics"]["cycles_by_sm"])
    found = "no partitions show"
    if "partitions" in metrics:
        near, far = metrics["near_cycles"], metrics["far_cycles"]
        found = f"{metrics['partitions']} partitions show, at {near:.0f} cycles near and {far:.0f} far"
    return f"On {case['series']}, {case['variant']}s take {cycles.min():.0f} to {cycles.max():.0f} cycles; {found}."


def draw_curves(cases: pd.DataFrame, labels: dict[str, str], x_label: str, title: str, figure: Figure) -> None:
    """A panel for each metric of `labels`, which holds [bytes, cycles] points."""
    inks = style.cycle(style.PALETTE, cases["series"])
    for axes, (name, label) in zip(style.panels(figure, len(labels), 2, 2.6), labels.items(), strict=True):
        spans: list[float] = []
        for _, case in having(cases, name).iterrows():
            x, y = zip(*case["metrics"][name], strict=True)
            axes.plot(x, y, marker="o", markersize=2.5, color=inks[case["series"]])
            spans += x
        style.log_axis(axes.xaxis, spans, style.bytes_text, base=2)
        axes.set(xlabel=x_label, ylabel=label)
        axes.grid()
    style.finish(figure, title, cases, [style.key(series, ink) for series, ink in inks.items() if len(inks) > 1])


def steps_text(cases: pd.DataFrame, size: str, cost: str | None) -> str:
    def step(metrics: Json, value: float) -> str:
        return f"{style.number_text(metrics[cost] if cost else value)} cycles beyond {style.bytes_text(metrics[size])}"

    sentences = []
    for series, rows in cases.groupby("series", sort=False):
        steps = [step(case["metrics"], case["value"]) for _, case in having(rows, size).iterrows()]
        sentences.append(f"On {series}, " + (f"a miss adds {', '.join(steps)}." if steps else "no clear step shows."))
    return " ".join(sentences)


def input_type(form: str) -> str:
    """Such as "f64" for fma.rn.f64, and "f16 tensor" for an mma whose A is f16."""
    if "mma" not in form:
        return SCALAR_TYPES.get(form, form.rsplit(".", 1)[-1])
    types = re.findall(r"\.((?:[fsub]|bf|tf)\d+|e\dm\d)(?=[./]|$)", form)
    return f"{types[1] if len(types) > 1 else form} tensor"


def ceilings(peaks: pd.DataFrame) -> pd.Series:
    """The best dense rate of each type. Products of bits are left out, being far off the scale."""
    dense = peaks[~peaks["variant"].str.contains(r"\.sp[.:]|\.b1\.")]
    return metric(dense, "tflops").groupby(dense["variant"].map(input_type)).max().dropna().sort_values(ascending=False)


def draw_roofline(peaks: pd.DataFrame, reads: pd.DataFrame, title: str, figure: Figure) -> None:
    keys = {}
    groups = list(peaks.groupby("series", sort=False))
    inks = style.cycle(style.PALETTE, ceilings(peaks).index)
    for axes, (series, rows) in zip(style.panels(figure, len(groups), 1, 3.6), groups, strict=True):
        roofs, own = ceilings(rows), reads[reads["series"] == series]
        slopes = dict(zip(own["variant"], metric(own, "gbps") / 1e3, strict=True))
        low, high = 0.125, 4 * roofs.max() / min(slopes.values(), default=1)
        for name, rate in roofs.items():
            axes.plot([rate / max(slopes.values()) if slopes else low, high], [rate, rate], color=inks[name])
            label = name + (f": {style.number_text(rate)}" if len(groups) == 1 else "")
            keys[name] = style.key(label, inks[name], linestyle="-", marker="")
        for (level, slope), dashes in zip(slopes.items(), style.DASHES, strict=False):
            axes.plot([low, roofs.max() / slope], [low * slope, roofs.max()], color=style.SLATE, linestyle=dashes)
            label = ROOF_LEVELS[level] + (f": {slope:.3g} TB/s" if len(groups) == 1 else "")
            keys[level] = style.key(label, style.SLATE, linestyle=dashes, marker="")
        style.log_axis(axes.xaxis, [low, high], style.number_text)
        style.log_axis(axes.yaxis, [low * min(slopes.values(), default=roofs.min()), roofs.max()], style.number_text)
        axes.set(xlabel="Operations for each byte read", ylabel="Rate (10¹² operations a second)")
        axes.set_title(style.shorten(series, 60) if len(groups) > 1 else "")
        axes.grid()
    style.finish(figure, title, peaks, list(keys.values()))


def roofs_text(peaks: pd.DataFrame) -> str:
    return " ".join(
        f"On {series}, in 10¹² operations a second: "
        + ", ".join(f"{name} {style.number_text(rate)}" for name, rate in ceilings(rows).items())
        + "."
        for series, rows in peaks.groupby("series", sort=False)
    )


def plots(cases: pd.DataFrame) -> Iterator[Plot]:
    measured = cases[cases["value"].notna()]
    of = {name: measured[measured["benchmark"] == name] for name in (*BENCHMARKS, "bandwidth")}
    if len(maps := having(of["l2-map"], "cycles_by_sm")):
        title = "L2 latency from each SM to each of a sample of lines"
        finding = " ".join(map_text(case) for _, case in maps.iterrows())
        yield Plot("latency-l2-map", title, finding, partial(draw_maps, maps, title), False)
    if len(curves := having(of["tlb"], "curve")):
        title = "What address translation adds to a load from L2"
        draw = partial(draw_curves, curves, {"curve": "Added latency (cycles)"}, "Span of addresses", title)
        yield Plot("latency-tlb", title, steps_text(of["tlb"], "reach_bytes", None), draw, False)
    if len(curves := having(of["instruction-cache"], "curve")):
        title = "Instruction fetch against the size of a loop"
        labels = {"curve": "A jump of 512 bytes (cycles)", "straight_curve": "128 bytes of straight code (cycles)"}
        finding = steps_text(of["instruction-cache"], "capacity_bytes", "miss_cycles")
        draw = partial(draw_curves, curves, labels, "Code in the loop", title)
        yield Plot("latency-instruction-cache", title, finding, draw, False)
    peaks = having(of["peak"], "tflops")
    peaks = peaks.groupby("series", sort=False).filter(lambda rows: len(ceilings(rows)) > 0)
    if len(peaks):
        title = "Roofline: the best sustained dense rate of each type, and read bandwidth"
        reads = having(of["bandwidth"][of["bandwidth"]["variant"].isin(ROOF_LEVELS)], "gbps")
        yield Plot("latency-roofline", title, roofs_text(peaks), partial(draw_roofline, peaks, reads, title))
