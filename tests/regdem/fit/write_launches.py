"""Writes a launch file for each row of instances.tsv, to be timed by `gpuchar spill FOLDER`. It needs nvcc.

usage: write_launches.py FOLDER
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
GRID, BLOCK, INPUTS = 2640, 128, 1 << 23


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f'#include "{HERE / "kernels.cu"}"']
    for row in csv.DictReader((HERE / "instances.tsv").read_text().splitlines(), delimiter="\t"):
        name = "{kernel}_{type}_{size}".format(**row)
        entry = "{kernel}<{type}, {size}, {blocks}>".format(**row)
        lines.append(f"void *{name} = (void *){entry};")
        element = {"float": "f32", "double": "f64"}[row["type"]]
        arguments = [
            {"buffer": element, "count": max(int(row["rows_read"]) * GRID * BLOCK, INPUTS), "range": [0, 1]},
            {"buffer": element, "count": int(row["rows_written"]) * GRID * BLOCK},
            {"type": "i32", "value": int(row["steps"])},
        ]
        launch = {"schema": 1, "name": name, "source": "all.ptx", "entry": entry, "grid": GRID, "block": BLOCK}
        (folder / f"{name}.launch.json").write_text(json.dumps(launch | {"arguments": arguments}))
    (folder / "all.cu").write_text("\n".join(lines) + "\n")
    subprocess.run(["nvcc", "-arch=compute_90", "-ptx", "all.cu"], cwd=folder, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
