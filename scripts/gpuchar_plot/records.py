"""Reads records into one table with a row per case."""

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from . import verdicts
from .errors import InputError
from .reader import parse

__all__ = ["InputError", "Json", "Results", "fastest", "load", "metric", "param"]

SCHEMA = 1
IDENTITY = ["suite", "benchmark", "variant", "input", "input_hash", "settings"]
COLUMNS = [
    *IDENTITY,
    *("file", "device", "static", "status", "reason", "unit", "value", "low", "high", "few_samples"),
    *("params", "metrics", *verdicts.FIELDS),
]
STATUSES = ("ok", "wrong", "failed", "timeout", "skipped")

Json = dict[str, Any]


@cache
def places_of(names: tuple[str, ...]) -> dict[str, int]:
    return {name: place for place, name in enumerate(names)}


class Metrics(Mapping[str, Any]):
    """A record's metrics in a third of a dict's memory, since cases with the same names share those."""

    __slots__ = ("figures", "places")

    def __init__(self, metrics: Json) -> None:
        self.places, self.figures = places_of(tuple(metrics)), tuple(metrics.values())

    def __getitem__(self, name: str) -> Any:
        return self.figures[self.places[name]]

    def get(self, name: str, default: Any = None) -> Any:  # as Mapping's, but with no exception for a miss
        return self.figures[self.places[name]] if name in self.places else default

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.figures)


@dataclass
class Results:
    """`cases` has COLUMNS, and `series` (what tells overlaid runs apart) and `dataset` (a name unique to the input)."""

    cases: pd.DataFrame
    runs: list[Json] = field(default_factory=list)
    traces: dict[str, Json] = field(default_factory=dict)


def describe(params: Json) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(params.items()))


def shared(value: Any) -> str:
    return sys.intern(str(value or ""))


def case_row(record: Json, file: str, known_params: dict[str, tuple[str, Json]]) -> tuple[Any, ...]:
    """In the order of COLUMNS. What many cases have in common is stored once."""
    static = record["source"] == "static"
    if record["source"] not in ("measured", "static") or record["status"] not in STATUSES:
        raise ValueError(f"its source is '{record['source']}' and its status '{record['status']}'")
    measured = record["status"] == "ok" and record.get("value") is not None
    low, high = (measured and record.get("ci95")) or (math.nan, math.nan)
    params = dict(record.get("params") or {})
    if (key := repr(params)) not in known_params:
        known_params[key] = describe(params), params
    settings, params = known_params[key]
    return (
        *map(shared, (record["suite"], record["benchmark"], record["variant"])),
        *map(shared, (record.get("input"), record.get("input_hash"))),
        *(settings, file, shared(f"{record.get('arch')}, static" if static else str(record.get("gpu"))), static),
        *map(shared, (record["status"], record.get("reason"), record.get("unit"))),
        *(float(record["value"]) if measured else math.nan, float(low), float(high)),
        *(None if record.get("ci95") else record.get("samples"), params, Metrics(record.get("metrics") or {})),
        *map(shared, (record.get("role"), record.get("comparison"), record.get("verdict"))),
        bool(record.get("secondary")),
    )


def name_runs(cases: pd.DataFrame) -> pd.Series:
    """Tells apart the files of one suite and GPU that repeat cases: by folder where each holds the shards of a run."""
    folders = cases["file"].map({file: str(Path(file).parent) for file in cases["file"].unique()})
    if (
        cases["file"].nunique() > folders.nunique()
        and not cases.assign(file=folders).duplicated(["file", *IDENTITY]).any()
    ):
        paths = folders
    else:
        paths = cases["file"][cases["file"].isin(cases["file"][cases.duplicated(IDENTITY, keep=False)])]
    stems = {path: Path(path).absolute().name.removesuffix(".gz").removesuffix(".jsonl") for path in paths.unique()}
    return paths.map(stems) if len(set(stems.values())) == len(stems) else paths


def name_series(cases: pd.DataFrame) -> pd.Series:
    """Files of one GPU are one series, as shards are, unless they repeat cases, as two runs of a suite do."""
    series = cases["device"].copy()
    for (device, _), rows in cases.groupby(["device", "suite"]):
        if rows.duplicated(IDENTITY).any():
            series.update(device + " (" + name_runs(rows) + ")")
    return series


def name_datasets(cases: pd.DataFrame) -> pd.Series:
    """Two inputs of one name are told apart by their hashes."""
    hashed = cases["input_hash"].where(cases["input_hash"] != "")
    ambiguous = hashed.groupby([cases["suite"], cases["input"]]).transform("nunique") > 1
    return cases["input"].where(~ambiguous, cases["input"] + " #" + cases["input_hash"].str[:6])


def load(paths: list[Path]) -> Results:
    rows: list[tuple[Any, ...]] = []
    known_params: dict[str, tuple[str, Json]] = {}
    runs: list[Json] = []
    traces: dict[str, Json] = {}
    for path in dict.fromkeys(paths):
        file = str(path)
        for number, record in enumerate(parse(path), 1):
            try:
                if "traceEvents" in record:
                    traces[file] = record
                elif record.get("schema", SCHEMA) > SCHEMA:
                    raise InputError(f"{path}: schema {record['schema']} is newer than this gpuchar-plot; update it")
                elif record["type"] == "run":
                    runs.append(record | {"file": file})
                elif record["type"] == "result":
                    rows.append(case_row(record, file, known_params))
                else:
                    raise InputError(f"{path}: record {number} has the type '{record['type']}', not run or result")
            except KeyError as error:
                raise InputError(f"{path}: record {number} is not gpuchar's: it has no field {error}") from None
            except (AttributeError, TypeError, ValueError) as error:
                raise InputError(f"{path}: record {number} is not gpuchar's: {error}") from None
    if not rows and not traces:
        raise InputError(f"no results in {', '.join(map(str, paths))}")
    # A resumed run may hold a case twice; the later record stands.
    cases = pd.DataFrame(rows, columns=COLUMNS).drop_duplicates(["file", "device", *IDENTITY], keep="last")
    if rows:
        cases = verdicts.settled(cases.assign(series=name_series(cases), dataset=name_datasets(cases)))
    return Results(cases, runs, traces)


def _numbers(objects: pd.Series, name: str) -> pd.Series:
    values = [item.get(name) for item in objects.tolist()]
    return pd.Series([v if isinstance(v, int | float) else math.nan for v in values], index=objects.index, dtype=float)


def metric(cases: pd.DataFrame, name: str) -> pd.Series:
    """A numeric metric of each case; NaN where it has none."""
    return _numbers(cases["metrics"], name)


def param(cases: pd.DataFrame, name: str) -> pd.Series:
    return _numbers(cases["params"], name)


def fastest(cases: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each combination of `keys`, the case with the verdict `best`, or else the lowest value, or else none."""
    order = cases["value"].mask(cases["verdict"] == "best", -math.inf).sort_values(kind="stable").index
    return cases.loc[order[~cases[keys].loc[order].duplicated()].sort_values()]
