"""Chooses the plots that the records allow, and writes them and the report."""

import gc
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from . import latency, nested, pipeline, report, spill, sweep
from .records import InputError, Results
from .style import Plot

SUITES: dict[str, Callable[[pd.DataFrame], Iterable[Plot]]] = {
    "latency": latency.plots,
    "sweep": sweep.plots,
    "spill": spill.plots,
    "nested": nested.plots,
    "pipeline": pipeline.plots,
}
MOST_PROCESSES = 8  # a login node is shared
NO_DATE: dict[str, dict[str, str | None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def all_plots(results: Results) -> Iterator[tuple[str, Plot]]:
    for suite, plots in SUITES.items():
        cases = results.cases[results.cases["suite"] == suite]
        if len(cases):
            yield from ((suite, plot) for plot in plots(cases))
    for file, trace in results.traces.items():
        yield "pipeline", pipeline.timeline(file, trace)


def choose_plots(results: Results, pattern: str) -> list[tuple[str, Plot]]:
    plots = list(all_plots(results))
    uses: Counter[str] = Counter()
    for _, plot in plots:  # two titles can come to one file name
        uses[plot.name] += 1
        plot.name += f"-{uses[plot.name]}" if uses[plot.name] > 1 else ""
    chosen = [(suite, plot) for suite, plot in plots if fnmatchcase(plot.name, pattern)]
    if plots and not chosen:
        raise InputError(f"no plot matches '{pattern}'; there are {', '.join(plot.name for _, plot in plots)}")
    return chosen


def render(plot: Plot, formats: list[str]) -> dict[str, bytes]:
    figure = Figure()
    plot.draw(figure)
    # Laying out is half the work. Done here, it serves every format and saves a trial drawing.
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    images = {}
    for extension in dict.fromkeys(formats):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=extension, metadata=NO_DATE[extension])
        images[extension] = buffer.getvalue()
    return images


def render_plainly(plot: Plot, formats: list[str]) -> tuple[dict[str, bytes], set[str]]:
    """The images, and matplotlib's warnings, such as of a character that the font lacks."""
    gc.collect(0)  # the last figure
    with warnings.catch_warnings(record=True) as caught:
        return render(plot, formats), {str(warning.message) for warning in caught}


def write_all(results: Results, pattern: str, folder: Path | None, formats: list[str], html: Path | None) -> None:
    plots = choose_plots(results, pattern)
    if not plots and not html:
        raise InputError("nothing to plot: no case of a suite with plots has a figure; --html lists the cases")
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.open("a").close()  # fails now, not after the drawing
    needed = (formats if folder else []) + (["svg"] if html else [])
    pictures = []
    gc.freeze()  # or the drawing processes would copy every page of records
    with ProcessPoolExecutor(max(1, min(len(plots), len(os.sched_getaffinity(0)), MOST_PROCESSES))) as pool:
        rendered = pool.map(partial(render_plainly, formats=needed), [plot for _, plot in plots])
        for (suite, plot), (images, remarks) in zip(plots, rendered, strict=True):
            for remark in sorted(remarks):
                print(f"gpuchar-plot: {plot.name}: {remark}", file=sys.stderr)
            for path in [folder / f"{plot.name}.{extension}" for extension in formats] if folder else []:
                path.write_bytes(images[path.suffix[1:]])
                print(path, flush=True)
            pictures += [report.Picture(suite, plot, images["svg"])] if html else []
    if html:
        html.write_text(report.render(results, pictures), encoding="utf-8", errors="replace")
        print(html)
