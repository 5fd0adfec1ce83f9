"""Reading record files, and writing them for people and for other programs."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest

from cli.runs import load, save, with_gpus

NAMES = [
    "<script>alert(1)<",
    "=1+1",
    "a|b*c*_d_`e`[f](g)",
    'q"x,y;z',
    "$x^2$ & 50% #1 {~}\\bye",
    "[1]",
    "né 行列 µ",
    "a\nb",
]


@pytest.fixture(scope="module")
def saved(mock, tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "r.jsonl"
    mock.run("mock", *NAMES, "--cases", "ok,skip,bytes", "--size", "1,2", "-o", path, code=1)
    return path


def shown(mock, path, how):
    return mock.run("show", path, "--format", how).stdout


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda records: json.dumps(records),
        lambda records: json.dumps(records, indent=2, sort_keys=True),
        lambda records: "\n".join(json.dumps(record, indent="\t") for record in records),
        lambda records: "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)),
        lambda records: json.dumps(records[:5]) + "\n" + json.dumps(records[5:]),
    ],
)
def test_any_layout_reads_the_same(mock, saved, tmp_path, rewrite):
    (tmp_path / "r").write_text(rewrite(load(saved)), encoding="utf-8")
    assert json.loads(shown(mock, tmp_path / "r", "json")) == load(saved)


def test_a_pipe_can_be_summarised(mock, saved):
    assert "48 results" in mock.run("show", "/dev/stdin", "--summary", input=saved.read_text(encoding="utf-8")).stdout


def test_a_torn_last_line_is_left_out_with_a_warning(mock, saved, tmp_path):
    (tmp_path / "r").write_bytes(saved.read_bytes()[:-20])
    done = mock.run("show", tmp_path / "r", "--summary")
    assert "r:49: the last record is cut short" in done.stderr and "47 of 48 cases" in done.stdout


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line[:40], "damaged"),
        (lambda line: line[:-1], "never ends"),
        (lambda line: line[1:], "must start with {"),
        (lambda line: line.replace('"seed":', '"seed"'), "not valid JSON"),
        (lambda line: line.replace('"schema":1', '"schema":2'), "schema 2 is newer"),
        (lambda line: line.replace('"value":10', '"value":"10"'), '"value" is of the wrong type'),
        (lambda line: line.replace('"value":10', '"value":1e999'), '"value" is of the wrong type'),
        (lambda line: line.replace('"measured"', '"static"'), "only if, it is measured and ok"),
        (lambda line: line.replace('"status":"ok"', '"status":"good"'), '"status" is not'),
        (lambda line: line.replace('"suite"', '"suit"'), '"suite" is missing'),
        (lambda line: '{"name":"x"}', "not a gpuchar record"),
        (lambda line: '{"a":' * 100000, "nested more than 32 deep"),
        (lambda line: line[:30] + "\0" + line[30:], "damaged"),
    ],
)
def test_damage_is_refused_with_its_line(mock, saved, tmp_path, damage, cause):
    lines = saved.read_text(encoding="utf-8").split("\n")
    lines[1] = damage(lines[1])
    (tmp_path / "r").write_text("\n".join(lines), encoding="utf-8")
    done = mock.run("show", tmp_path / "r", code=1)
    assert f"{tmp_path / 'r'}:2: " in done.stderr and cause in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no records"),
        (b"[" * 100000, "nested"),
        (b"\x1f\x8b\x08", "uncompressed"),
        ("{}".encode("utf-16"), "UTF-16"),
    ],
    ids=["empty", "deep", "gzip", "utf-16"],
)
def test_what_is_no_record_file_is_refused(mock, tmp_path, content, cause):
    (tmp_path / "r").write_bytes(content)
    assert cause in mock.run("show", tmp_path / "r", code=1).stderr


def test_csv_has_a_column_for_each_field_and_no_formula(mock, saved):
    rows = list(csv.DictReader(io.StringIO(shown(mock, saved, "csv"))))
    assert len(rows) == 48 and all(None not in row and None not in row.values() for row in rows)
    assert [row["input"] for row in rows[::6]] == [name.replace("=1+1", "'=1+1") for name in NAMES]
    first = rows[0]
    assert (first["params.size"], first["metrics.setup_us"], first["ci95_low"], first["reason"]) == (
        "1",
        "1.235",
        "9.963",
        "",
    )
    assert json.loads(first["samples"]) == load(saved)[1]["samples"]


def test_markdown_keeps_names_as_text(mock, saved):
    text = shown(mock, saved, "markdown")
    rows = [line for line in text.split("\n") if " declared | " in line]
    assert len(rows) == 48 and {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {9}
    assert "<" not in text and r"a\|b\*c\*\_d\_\`e\`\[f\](g)" in text


def test_plain_columns_line_up_under_wide_characters(mock, saved):
    rows = [line for line in shown(mock, saved, "table").split("\n") if "  declared  " in line]
    assert {row.index("declared") + 2 * ("行列" in row) for row in rows} == {max(map(len, NAMES)) + 2}


@pytest.mark.slow
def test_latex_compiles_with_names_as_text(mock, saved, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is missing")
    body = shown(mock, saved, "latex") + mock.run("list", "--format", "latex").stdout
    assert r"\$x\textasciicircum{}2\$ \& 50\% \#1 \{\textasciitilde{}\}\textbackslash{}bye" in body
    (tmp_path / "t.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}\n", "utf-8"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]


@pytest.fixture(scope="module")
def validator(root):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((root / "docs" / "records.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_fresh_records_fit_the_schema(validator, mock, gpuchar, saved):
    records = load(saved) + mock.records("device", "--arch", "sm_90") + mock.records("device", env=with_gpus(mock, "G"))
    for record in records + gpuchar.records("data", "info", "gen:rmat,scale=6", "missing.mtx", code=1):
        validator.validate(record)


@pytest.mark.parametrize(
    "change",
    [{"source": "static"}, {"status": "wrong", "reason": "x"}, {"ci95": None}, {"input_hash": 5}, {"schema": 2}],
)
def test_the_schema_refuses_broken_records(validator, saved, change):
    assert not validator.is_valid({**load(saved)[1], **change})


@pytest.mark.slow
def test_the_real_suites_fit_the_schema(validator, gpuchar):
    for arguments in [["latency", "--class", "fp64"], ["sweep", "--schedule", "merge-path,cusparse-alg1"]]:
        for record in gpuchar.records(*arguments, "--quick", "--arch", "sm_90"):
            validator.validate(record)


@pytest.mark.slow
def test_committed_results_fit_the_schema_and_can_be_shown(validator, gpuchar, root):
    paths = sorted(root.glob("results/*/*.jsonl"))
    if not paths:
        pytest.skip("results/ has no records")
    for path in paths:
        for record in load(path):
            validator.validate(record)
        assert gpuchar.run("show", path).stderr == ""


def recipes(root, language):
    text = (root / "docs" / "records.md").read_text(encoding="utf-8").split("## Recipes")[1]
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.fixture
def small(mock, tmp_path):
    records = mock.records("mock", "a", "b", "--cases", "ok,fine,skip")
    records[2]["value"] = 4
    records[1]["verdict"], records[5]["verdict"] = "slower", "tied"
    return save(tmp_path / "small.jsonl", records)


def test_jq_recipes(root, small):
    if not shutil.which("jq"):
        pytest.skip("jq is missing")
    done = subprocess.run(
        ["sh", "-ec", recipes(root, "sh")], cwd=small.parent, capture_output=True, text=True, check=True
    )
    skips = [f"{name}\tskip\tskipped\tit does not apply" for name in "ab"]
    assert done.stdout.splitlines() == [*skips, "a\tfine\t4", "b\tok\t10"]


@pytest.mark.slow
def test_pandas_recipe(root, small, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.chdir(small.parent)
    names = {}
    exec(recipes(root, "python"), names)
    assert names["results"]["params.size"].tolist() == [1] * 6
    assert names["times"]["fine"].tolist() == [4, 10]
