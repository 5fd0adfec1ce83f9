"""scripts/refresh-results, and that the docs' figures are those of results/."""

import re
import sys

import pytest

from conftest import GPUCHAR, ROOT, Program
from plot import synthetic

pytestmark = pytest.mark.slow

START, END = "<!-- figures: gpuchar show results/GPU/pipeline.jsonl -->\n", "<!-- end -->\n"


def fill(results, *arguments, code=0):
    script = ROOT / "scripts/lib/fill_figures.py"
    return Program(sys.executable).run(script, "--gpuchar", GPUCHAR, "--results", results, *arguments, code=code)


def measure(tmp_path, status, *arguments):
    """Measures with a stand-in for gpuchar, which saves its arguments as a run record does."""
    stand_in = tmp_path / "gpuchar"
    record = """'{"type":"result","gpu":"NVIDIA H100 80GB HBM3"}'"""
    stand_in.write_text(f'#!/bin/bash\nprintf "%s\\n" "$*" {record} >"${{@: -1}}"\nexit {status}\n')
    stand_in.chmod(0o755)
    arguments = ["--measure", "--results", tmp_path / "results", *arguments]
    Program(ROOT / "scripts/refresh-results").run(*arguments, env={"GPUCHAR": stand_in}, code=min(status, 1))


def test_the_figures_in_the_docs_are_current():
    fill(ROOT / "results", "--check", *ROOT.glob("README.md"), *ROOT.glob("docs/*.md"))


def test_records_go_to_a_folder_named_after_the_gpu_and_name_no_local_path(tmp_path):
    measure(tmp_path, 0, "--datasets", tmp_path, "sweep")
    saved, duration = sorted((tmp_path / "results").glob("*/*"))
    assert re.fullmatch(r"\d+\.\d \d+\n", duration.read_text())
    assert saved == tmp_path / "results/h100-80gb-hbm3/sweep.jsonl"
    assert saved.read_text().startswith("sweep real --require-gpu")


def test_a_run_that_broke_off_replaces_nothing(tmp_path):
    measure(tmp_path, 3, "latency")
    assert not (tmp_path / "results").exists()


def test_a_block_is_filled_and_then_current(tmp_path):
    run = synthetic.run() | {"run_id": "1", "driver": "580.1"}
    records = [run, synthetic.result("other", "reyes", "kbk", 91.5, run_id="1")]
    (tmp_path / "gpu-a").mkdir()
    synthetic.write(tmp_path / "gpu-a/pipeline.jsonl", records)
    page = tmp_path / "page.md"
    page.write_text(f"before\n{START}stale\n{END}after\n")
    assert "out of date" in fill(tmp_path, "--check", page, code=1).stderr
    fill(tmp_path, page)
    text = page.read_text()
    assert text.startswith(f"before\n{START}\n**GPU A** (driver 580.1, CUDA 13.0), from `gpuchar sweep 'my data'`:")
    assert "91.5" in text
    assert "stale" not in text
    assert text.endswith(f"\n\n{END}after\n")
    fill(tmp_path, "--check", page)

    page.write_text(START.replace(" -->", " results/GPU/pipeline.jsonl --format=table -->") + END)
    fill(tmp_path, page)
    assert re.search(r"CUDA 13.0\):\n\n```text\n[^|]*91.5[^|]*\n```\n\n" + END, page.read_text())


def test_a_page_takes_its_headline_table_and_the_folder_has_them_all(tmp_path):
    folder = tmp_path / "gpu-a"
    folder.mkdir()
    synthetic.write(folder / "pipeline.jsonl", [synthetic.run() | {"driver": "580.1"}, *synthetic.pipeline()])
    (folder / "pipeline.seconds").write_text("12.5 16\n")
    (folder / "note.md").write_text("A saved table.\n")
    page = tmp_path / "page.md"
    headline = START.replace(" -->", " --summary | tables 'Speed-up*' -->")
    page.write_text(
        f"{headline}{END}<!-- figures: durations -->\n{END}<!-- figures: cat results/GPU/note.md -->\n{END}"
    )
    fill(tmp_path, page)
    text, whole = page.read_text(), (folder / "README.md").read_text()
    assert "Speed-up of hybrid" in text and "What the tuner chose" not in text
    assert "Speed-up of hybrid" in whole and "What the tuner chose" in whole
    assert "| GPU A | 16 | 12.5 |" in text and "A saved table." in text
    page.write_text(headline.replace("Speed-up", "Slow-down") + END)
    assert "finds no such table" in fill(tmp_path, page, code=1).stderr


def test_a_block_with_no_end_is_refused_and_swallows_nothing(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"{START}prose\n{START}{END}")
    assert "no `<!-- end -->`" in fill(tmp_path, page, code=1).stderr
    assert "prose" in page.read_text()
