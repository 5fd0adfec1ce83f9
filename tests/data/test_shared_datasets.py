"""Public files and near misses, which are kept outside the repository in ../shared/datasets."""

import csv
import re
import subprocess
import sys

import pytest


@pytest.fixture
def shared(root):
    folder = root.parent / "shared" / "datasets"
    if not (folder / "check").is_file():
        pytest.skip("../shared/datasets is not beside this checkout")
    return folder


@pytest.mark.parametrize("table", ["expected.tsv", "tools/expected.tsv"])
def test_every_file_is_read_as_expected(gpuchar, shared, table):
    done = subprocess.run(
        [sys.executable, shared / "check", gpuchar.path, shared / table], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_refusal_gives_the_expected_cause(gpuchar, shared):
    with (shared / "expected.tsv").open() as table:
        causes = {shared / row["file"]: row["refuse"] for row in csv.DictReader(table, delimiter="\t") if row["refuse"]}
    results = gpuchar.results("data", "info", *causes, code=1)
    for (path, cause), result in zip(causes.items(), results, strict=True):
        assert str(path) in result["reason"]
        # What follows a colon or comma in the table is advice or a remark.
        assert re.split("[:,]", cause)[0] in result["reason"]
