"""Has gpuchar decide the verdicts that records lack, so that its rule stands in one place."""

import json
import os
import subprocess
import tempfile

import pandas as pd

from .errors import InputError

FIELDS = ["role", "comparison", "verdict", "secondary"]
RANKING_METRICS = ("estimate_us", "winner", "layout")


def outline(case: pd.Series) -> str:
    """As much of a record as its verdict depends on. A series stands for the GPU, since runs are judged apart."""
    record = {
        **{"schema": 1, "type": "result", "source": "measured", "status": "ok", "unit": "us", "row": case.Index},
        **{"gpu": case.series, "suite": case.suite, "benchmark": case.benchmark, "variant": case.variant},
        **{"input": case.input, "input_hash": case.input_hash, "params": case.params, "value": case.value},
        "metrics": {name: case.metrics.get(name) for name in RANKING_METRICS if case.metrics.get(name)},
        **({"samples": case.few_samples} if pd.isna(case.low) else {"ci95": [case.low, case.high]}),
    }
    if case.role:
        record |= {"role": case.role, "comparison": case.comparison, "secondary": case.secondary}
    return json.dumps(record) + "\n"


def settled(cases: pd.DataFrame) -> pd.DataFrame:
    """Records of the first release have no verdicts, and a comparison that several runs share has several bests."""
    timed = cases[cases["value"].notna() & (cases["unit"] == "us") & (cases["role"] != "bound")]
    bests = (timed["verdict"] == "best").groupby([timed["series"], timed["comparison"]]).transform("sum")
    open_cases = timed[(bests != 1) | (timed["verdict"] == "")]
    if open_cases.empty:
        return cases
    program = os.environ.get("GPUCHAR", "gpuchar")
    with tempfile.TemporaryFile("w+", encoding="utf-8") as outlines:
        outlines.writelines(map(outline, open_cases.itertuples()))
        outlines.seek(0)
        try:
            show = subprocess.Popen(
                [program, "show", "/dev/stdin", "--format=jsonl"], stdin=outlines, stdout=subprocess.PIPE
            )
        except OSError as error:
            reason = f"{program} cannot be run: {error.strerror}"
            raise InputError(f"these records need gpuchar to give them verdicts, and {reason}; set GPUCHAR") from None
        with show:
            rows = {
                record["row"]: (
                    record["role"],
                    record["comparison"],
                    record.get("verdict", ""),
                    record.get("secondary", False),
                )
                for record in map(json.loads, show.stdout or [])
            }
    if show.returncode:
        raise InputError(f"{program} could not give these records their verdicts")
    decided = pd.DataFrame(list(rows.values()), index=list(rows), columns=FIELDS)
    cases.loc[decided.index, FIELDS] = decided
    return cases


def leaders(cases: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The variants that are best or tied with the best, for each combination of `keys`, and whether each is `alone`.

    One that repeats another counts only where no other does.
    """
    leading = cases[cases["verdict"].isin(["best", "tied"])].drop_duplicates([*keys, "variant"])
    only_repeats = leading.groupby(keys)["secondary"].transform("all")
    leading = leading[~leading["secondary"] | (only_repeats & (leading["verdict"] == "best"))]
    return leading.assign(alone=~leading.duplicated(keys, keep=False))


def best_baselines(cases: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return cases[cases["role"] == "baseline"].sort_values("value", kind="stable").drop_duplicates(keys).sort_index()
