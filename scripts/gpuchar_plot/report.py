"""The HTML report: one file, with the plots as images inside it and the tables as data for its script."""

import base64
import json
import math
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from .records import Json, Results, metric
from .style import Plot, count_of

TEMPLATES = Path(__file__).parent / "templates"
STATIC_FIGURES = {
    "stall_cycles": "Stall count (cycles)",
    "lane_utilisation": "Lane utilisation",
    "registers": "Registers",
    "occupancy": "Occupancy",
    "predicted_rank": "Predicted rank",
}
CAUTIONS = {
    "throttled": "the GPU was throttled",
    "shared_gpu": "another process was using the GPU",
    "host_bound": "the host's launch costs may be in the time",
}
MOST_ROWS = 10_000  # of a table; more would make a page that is slow to open
NOT_SHOWN = ("schema", "type", "arguments", "file", "plan_id")


@dataclass
class Picture:
    suite: str
    plot: Plot
    svg: bytes

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def cell(value: Any) -> Any:
    """A number, text or null; JSON has no NaN."""
    if isinstance(value, float):
        return float(f"{value:.10g}") if math.isfinite(value) else None
    return value if isinstance(value, int | str) and not isinstance(value, bool) else text_of(value)


def text_of(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {text_of(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(text_of, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def sass_text(metrics: Json) -> str:
    opcodes = metrics.get("sass")
    if not isinstance(opcodes, dict):
        return ""
    return " + ".join(f"{round(count, 2):g}×{opcode}".removeprefix("1×") for opcode, count in opcodes.items())


def table(cases: pd.DataFrame) -> Json:
    """Columns that are empty are left out. Each row ends with its metrics, which a click shows."""
    unit = "/".join(unit for unit in cases["unit"].unique() if unit).replace("us", "µs")
    mixed = cases["unit"].nunique() > 1
    columns = {
        "Source": cases["series"] if cases["series"].nunique() > 1 or cases["static"].any() else None,
        "Input": cases["dataset"],
        "Benchmark": cases["benchmark"],
        "Variant": cases["variant"],
        "Parameters": cases["settings"],
        "Median" if mixed else f"Median ({unit})": cases["value"],
        "Unit": cases["unit"] if mixed else None,
        "95% from": cases["low"],
        "95% to": cases["high"],
        **{heading: metric(cases, name) for name, heading in STATIC_FIGURES.items() if cases["static"].any()},
        "SASS per step": cases["metrics"].map(sass_text),
        "Verdict": cases["verdict"],
        "Status": cases["status"],
        "Reason": cases["reason"],
    }
    cells = {name: [cell(value) for value in column] for name, column in columns.items() if column is not None}
    cells = {name: values for name, values in cells.items() if any(value not in (None, "") for value in values)}
    names = list(dict.fromkeys(name for metrics in cases["metrics"] for name in metrics))
    details = [[cell(metrics.get(name)) for name in names] for metrics in cases["metrics"]]
    return {"columns": list(cells), "metrics": names, "rows": list(zip(*cells.values(), details, strict=True))}


def tabulated(cases: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The cases that a table has room for, the most telling first, and a note if that is not all."""
    if len(cases) <= MOST_ROWS:
        return cases, ""
    faulty = ~cases["status"].isin(["ok", "skipped"])
    order = (2 * faulty + (cases["verdict"] == "best")).sort_values(ascending=False, kind="stable").index
    note = (
        f"The table has {MOST_ROWS:,} of the {len(cases):,} cases: failures first, and then the best of each "
        "comparison. gpuchar show --format csv gives them all."
    )
    return cases.loc[order[:MOST_ROWS].sort_values()], note


def tally(cases: pd.DataFrame) -> str:
    statuses = ", ".join(f"{count:,} {status}" for status, count in cases["status"].value_counts().items())
    static = cases["static"].sum()
    share = "All" if static == len(cases) else f"{static:,}"
    note = f" {share} are static, and were not run or timed." if static else ""
    for name, caution in CAUTIONS.items():
        if count := sum(1 for metrics in cases["metrics"].tolist() if metrics.get(name)):
            note += f" In {count:,}, {caution}."
    return f"{count_of(len(cases), 'case')}: {statuses}.{note}"


def describe_run(run: Json) -> Json:
    return {
        "file": Path(run["file"]).name,
        "command": shlex.join(["gpuchar", *map(str, run.get("arguments") or [])]),
        "facts": {name: text for name, value in run.items() if name not in NOT_SHOWN and (text := text_of(value))},
    }


def render(results: Results, pictures: list[Picture]) -> str:
    by_suite = dict(list(results.cases.groupby("suite", sort=False)))
    shown = {suite: tabulated(cases) for suite, cases in by_suite.items()}
    sections = [
        {
            "name": suite,
            "tally": tally(by_suite[suite]) if suite in by_suite else "",
            "table": table(shown[suite][0]) if suite in shown else None,
            "note": shown[suite][1] if suite in shown else "",
            "pictures": [picture for picture in pictures if picture.suite == suite],
        }
        for suite in dict.fromkeys([*(picture.suite for picture in pictures), *by_suite])
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html").render(
        devices="; ".join(results.cases["device"].unique()), sections=sections, runs=map(describe_run, results.runs)
    )
