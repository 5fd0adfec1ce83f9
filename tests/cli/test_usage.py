"""Flags, help and exit codes."""

import re
import shutil
import subprocess

import pytest

from cli.runs import cases


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage: gpuchar COMMAND"),
        ("nope", "the valid ones are device, second, all, mock"),
        ("data nope", "data gen"),
        ("list nope", "device, second, mock"),
        ("mock --nope", "unrecognized option"),
        ("mock --cases ok,nope", '"nope"; the valid values are ok, fine, wrong'),
        ("mock --cases ,", "the valid values are"),
        ("mock --size 100", "auto, 1 to 99"),
        ("mock --size 1.5", "whole numbers"),
        ("mock --room 5X", "such as 512M"),
        ("mock --format xml", "table, markdown, latex, jsonl, json, csv"),
        ("mock --seed -1", "whole numbers from 0"),
        ("mock --seed 18446744073709551615", "to 999999999999999"),
        ("mock --timeout nan", "0.001 to"),
        ("mock --shard 0/2", "I from 1 to N"),
        ("mock --shard 3/2", "I from 1 to N"),
        ("mock -o -", "--format jsonl"),
        ("mock --resume", "needs -o"),
        ("mock --retry-failed -o x", "needs --resume"),
        ("mock --filter nope", "matches no variant"),
        ("device --arch hopper", "sm_"),
        ("device --arch sm_90 --device 0", "cannot go with --device"),
        ("show", "it needs FILE..."),
        ("compare a b c", '"c" is one operand too many'),
        ("all a", "it takes only flags"),
    ],
)
def test_bad_usage_says_what_is_valid(mock, arguments, message):
    done = mock.run(*arguments.split(), code=2)
    assert message in " ".join(done.stderr.split())
    assert done.stdout == ""


def test_lists_accumulate_without_repeats_and_are_recorded(mock):
    arguments = ["--cases", "fine, ok", "--cases", "ok", "--size", "auto,2,2", "--room", "1.5 GiB", "--value", 3]
    run, *results = mock.records("mock", *arguments, "--seed", 999999999999999)
    assert run["settings"]["suites"] == {"mock": {"cases": ["fine", "ok"], "size": ["auto", 2], "room": 3 << 29}}
    assert [(r["variant"], r["params"]["size"]) for r in results] == [
        (v, s) for v in ("fine", "ok") for s in ("auto", 2)
    ]
    assert {result["seed"] for result in results} == {999999999999999}


def test_quick_changes_only_defaults(mock):
    assert len(mock.results("mock")) == 2
    assert len(mock.results("mock", "--quick")) == 1
    assert len(mock.results("mock", "--quick", "--cases", "ok,fine,skip")) == 3


def test_filter_applies_to_declared_and_found_cases(mock):
    found = mock.results("mock", "--cases", "ok,skip,wrong", "--find", "ok,fine", "--filter", "f*", "--filter", "sk?p")
    assert cases(found) == [("", "declared", "skip"), ("", "found", "fine")]


def test_a_filter_that_no_found_case_matches_is_bad_usage_unless_another_shard_may_have_one(mock, tmp_path):
    arguments = ("mock", "--find", "ok,fine", "--filter")
    assert "matches no variant" in mock.run(*arguments, "nope", code=2).stderr
    assert "no case matched" in mock.run(*arguments, "nope", "--shard", "1/2").stderr
    for _ in range(2):  # the second has nothing left to run
        mock.run(*arguments, "fine", "--resume", "-o", tmp_path / "found.jsonl")


def test_every_command_has_help_and_is_in_the_man_page(gpuchar):
    names = [line[2:13].strip() for line in gpuchar.run("--help").stdout.splitlines() if line.startswith("  ")]
    assert {"all", "data info", "data gen", "devices", "list", "show", "compare"} <= set(names)
    page = gpuchar.run("help", "--man").stdout.replace("\\&", "").replace("\\-", "-")
    for name in names:
        text = gpuchar.run(*name.split(), "--help").stdout
        assert text.startswith(f"Usage: gpuchar {name} ")
        assert f".SS gpuchar {name} " in page
        flags = set(re.findall(r"^  (?:-.,|   ) (--[a-z-]+)", text, re.MULTILINE)) - {"--help", "--usage"}
        assert flags and all(flag in page for flag in flags)


def test_man_page_sets_without_warnings(gpuchar):
    if not shutil.which("groff"):
        pytest.skip("groff is missing")
    page = gpuchar.run("help", "--man").stdout
    done = subprocess.run(["groff", "-k", "-man", "-ww", "-Tutf8"], input=page, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("mo", "mock"),
        ("data ", "gen"),
        ("mock --ret", "--retry-failed"),
        ("mock a --format j", "jsonl json"),
        ("mock --format = la", "latex"),
        ("mock --cases ok,wr", "ok,wrong"),
        ("show --su", "--summary"),
        ("show some-fi", ""),
        ("mock --output some-fi", ""),
    ],
)
def test_completion(mock, typed, offered):
    call = '\nCOMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gpuchar; echo "${COMPREPLY[*]}"'
    script = mock.run("help", "--completion").stdout + call
    done = subprocess.run(["bash", "-c", script, "-", "gpuchar", *typed.split(" ")], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == (offered, "")


def test_list_gives_axes_with_values_and_defaults(mock):
    text = mock.run("list", "mock").stdout
    assert "a param: auto, 1 to 99 (default 1)" in text
    assert "gpuchar device" not in text


def test_version_is_that_of_the_records(mock):
    run = mock.records("mock")[0]
    assert mock.run("--version").stdout == f"gpuchar {run['version']} (commit {run['commit']})\n"
