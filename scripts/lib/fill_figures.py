"""Writes results/GPU/README.md, and fills the blocks of figures in Markdown pages, from the records in results/.

A block lies between a line `<!-- figures: COMMAND -->` and a line `<!-- end -->`. For each folder of results/ that has
the files which it names as results/GPU/NAME, it gets:

gpuchar ARG...                  that command's Markdown or, with `--format=table`, what a terminal would show
gpuchar ARG... | tables GLOB... only the tables so titled
cat FILE                        that file
durations                       the wall-clock time of each run
"""

import argparse
import functools
import json
import re
import shlex
import subprocess
import sys
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Any

START = re.compile(r"^<!-- figures: (.*?) -->\n", re.MULTILINE)
BLOCK = re.compile(START.pattern + r"(?:(?!<!-- figures:).*\n)*?(?=<!-- end -->$)", re.MULTILINE)
PLACEHOLDER = "results/GPU/"


def run_record(records: Path) -> dict[str, Any]:
    with records.open(encoding="utf-8") as lines:
        return dict(json.loads(next(lines)))


def command_of(records: Path) -> str:
    return f"`{shlex.join(['gpuchar', *run_record(records)['arguments']])}`"


def origin(files: list[Path]) -> str:
    runs = [run_record(file) for file in files]
    hosts = [f"**{run['gpu']}** (driver {run['driver']}, CUDA {run['toolkit']['nvrtc']})" for run in runs]
    return f"{'; '.join(dict.fromkeys(hosts))}:" if len(runs) > 1 else f"{hosts[0]}, from {command_of(files[0])}:"


@functools.cache
def output_of(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def tables_titled(markdown: str, globs: list[str]) -> str:
    """A table's title is the paragraph before it."""
    pairs = pairwise(markdown.strip().split("\n\n"))
    tables = [f"{a}\n\n{b}" for a, b in pairs if b.startswith("|") and any(fnmatchcase(a, glob) for glob in globs)]
    return "\n\n".join(tables)


def durations(folder: Path) -> list[str]:
    rows = []
    for file in sorted(folder.glob("*.seconds")):
        seconds, cores = file.read_text(encoding="utf-8").split()
        records = file.with_suffix(".jsonl")
        rows.append(f"| {command_of(records)} | {run_record(records)['gpu']} | {cores} | {seconds} |")
    return rows


def shown(gpuchar: str, words: list[str], folder: Path) -> list[str]:
    files = [folder / word.removeprefix(PLACEHOLDER) for word in words if word.startswith(PLACEHOLDER)]
    if not files or not all(file.is_file() for file in files):
        return []
    if words[0] == "cat":
        return [file.read_text(encoding="utf-8").strip() for file in files]
    end = words.index("|") if "|" in words else len(words)
    arguments = [word.removeprefix(PLACEHOLDER) for word in words[1:end]]
    if "--format=table" in arguments:
        return [origin(files), f"```text\n{output_of(folder, gpuchar, *arguments)}```"]
    markdown = output_of(folder, gpuchar, *arguments, "--format=markdown")
    if end < len(words) and not (markdown := tables_titled(markdown, words[end + 2 :])):
        sys.exit(f"{folder.name}: `{shlex.join(words)}` finds no such table")
    return [origin(files), markdown.strip()]


def figures(gpuchar: str, words: list[str], folders: list[Path]) -> str:
    if words == ["durations"]:
        rows = [row for folder in folders for row in durations(folder)]
        parts = ["\n".join(["| Command | GPU | Host's cores | Seconds |", "|---|---|--:|--:|", *rows])] if rows else []
    else:
        parts = [part for folder in folders for part in shown(gpuchar, words, folder)]
    return "\n" + "\n\n".join(parts) + "\n\n" if parts else ""


def folder_page(gpuchar: str, folder: Path) -> str:
    files = sorted(folder.glob("*.jsonl"))
    parts = [
        f"# {run_record(files[0])['gpu']}",
        "`scripts/refresh-results` writes this page from the records beside it.",
    ]
    for file in files:
        parts += [f"## {file.stem}", *shown(gpuchar, ["gpuchar", "show", PLACEHOLDER + file.name, "--summary"], folder)]
        if plots := [f"[{plot.stem}]({plot.name})" for plot in sorted(folder.glob(f"{file.stem}-*.png"))]:
            parts.append(f"Plots: {', '.join(plots)}.")
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpuchar", required=True, help="the program, as an absolute path")
    parser.add_argument("--results", required=True, type=Path)
    parser.add_argument("--check", action="store_true", help="change nothing, and exit 1 if a page is out of date")
    parser.add_argument("pages", nargs="*", type=Path)
    options = parser.parse_args()
    folders = sorted(options.results.glob("*/"))

    def fill(block: re.Match[str]) -> str:
        return block[0].partition("\n")[0] + "\n" + figures(options.gpuchar, shlex.split(block[1]), folders)

    texts = {
        folder / "README.md": folder_page(options.gpuchar, folder) for folder in folders if any(folder.glob("*.jsonl"))
    }
    for page in options.pages:
        old = page.read_text(encoding="utf-8")
        texts[page], count = BLOCK.subn(fill, old)
        if count != len(START.findall(old)):
            sys.exit(f"{page}: a block of figures has no `<!-- end -->`")
    stale = [page for page, text in texts.items() if not page.exists() or page.read_text(encoding="utf-8") != text]
    if stale and options.check:
        sys.exit(f"the figures in {', '.join(map(str, stale))} are out of date; run scripts/refresh-results --redraw")
    for page in stale:
        page.write_text(texts[page], encoding="utf-8")
        print(page)


if __name__ == "__main__":
    main()
