"""What users stored with a release still opens, whole.

The files of each folder are as that format's first release wrote or documented them, and never change.
"""

import json
from pathlib import Path

import pytest

from cli.runs import load

FORMAT_1 = Path(__file__).parent / "format-1"


def test_records(gpuchar):
    path = FORMAT_1 / "records.jsonl"
    shown = gpuchar.records("show", path)
    added = ("role", "comparison", "verdict", "secondary")
    assert [{key: value for key, value in record.items() if key not in added} for record in shown] == load(path)
    assert all((record.get("unit") == "us" and record["status"] == "ok") == ("role" in record) for record in shown)
    assert "7 cases: 6 ok, 1 skipped" in gpuchar.run("show", path).stdout
    assert "0 slower, 0 faster, 6 within noise" in gpuchar.run("compare", path, path).stdout


def test_catalog(gpuchar):
    cases = gpuchar.records("latency", "--catalog", FORMAT_1 / "catalog.txt", "--dry-run")
    products = {f"mul.{rounding}.f{bits}" for rounding in ("rn", "rz") for bits in (32, 64)}
    assert {case["variant"] for case in cases if case["type"] == "case"} == {*products, "setp.gt.s32", "ld.shared.u32"}


def test_launch_file(gpuchar):
    case, _ = gpuchar.records("spill", FORMAT_1 / "launch.json", "--dry-run")
    assert (case["benchmark"], case["device_bytes"]) == ("pool<32>", 288 << 20)


@pytest.mark.slow
def test_tuned_configuration(simt, root):
    path = FORMAT_1 / "mappings.json"
    saved = json.loads(path.read_text())["pipelines"]["ledger.cu"]
    arguments = ("--config", path, "--model", ",".join(saved), "--capacity", 128, "--deadline", 0.002)
    results = simt.results("pipeline", root / "tests/pipeline/ledger.cu", *arguments)
    assert {result["variant"]: result["metrics"]["mapping"] for result in results} == saved
