"""Fits the predictor's costs of traffic to timed builds, and shows how far its predictions can be trusted.

usage: fit_traffic.py RECORDS...    of `gpuchar spill` on what write_launches.py wrote
"""

import json
import math
import statistics
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Costs = tuple[float, float]
HOPELESS = 0.7  # how much slower than this a build is does not matter


def read_kernels(paths: list[str]) -> list[list[Record]]:
    """Each kernel's timed builds, the default first."""
    kernels: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for path in paths:
        for record in map(json.loads, Path(path).read_text().splitlines()):
            if record.get("value") and "predicted_words" in record["metrics"]:
                kernels[path, record["input"]].append(record)
    ordered = (sorted(builds, key=lambda build: build["variant"] != "default") for builds in kernels.values())
    return [builds for builds in ordered if builds[0]["variant"] == "default" and len(builds) > 1]


def gains(builds: list[Record], costs: Costs) -> list[tuple[float, float, bool]]:
    """For each other build: its measured and its predicted speed-up, and whether it has more resident blocks."""

    def cycles(metrics: Record) -> float:
        traffic = costs[0] * metrics["predicted_words"] + costs[1] * metrics["predicted_reloads"]
        return float(metrics["predicted_own_cycles"] + traffic)

    default = builds[0]
    return [
        (
            default["value"] / build["value"],
            cycles(default["metrics"]) / cycles(build["metrics"]),
            build["metrics"]["blocks"] > default["metrics"]["blocks"],
        )
        for build in builds[1:]
    ]


def error(kernels: list[list[Record]], costs: Costs) -> float:
    """The root mean square of the logarithms, with every kernel weighing the same."""
    squares = (
        [math.log(max(m, HOPELESS) / max(p, HOPELESS)) ** 2 for m, p, _ in gains(builds, costs) if max(m, p) > HOPELESS]
        for builds in kernels
    )
    return math.sqrt(statistics.fmean(statistics.fmean(each or [0]) for each in squares))


def main(paths: list[str]) -> None:
    kernels = read_kernels(paths)
    tried = [round(0.2 * 1.2**step, 1) for step in range(24)]
    costs = min(product(tried, tried), key=lambda costs: error(kernels, costs))
    print(f"{len(kernels)} kernels, {sum(map(len, kernels))} builds")
    print(f"WORD_CYCLES {costs[0]}, RELOAD_CYCLES {costs[1]}: an error of {error(kernels, costs):.1%}")
    for name, more_blocks in ("TRUST_MARGIN", False), ("OCCUPANCY_MARGIN", True):
        losers = [p for builds in kernels for m, p, more in gains(builds, costs) if m < 0.98 and more == more_blocks]
        print(f"{name} must be over {max(losers, default=1) - 1:.1%}, the best prediction for a build that lost 2%")


if __name__ == "__main__":
    main(sys.argv[1:])
