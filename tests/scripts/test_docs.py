"""Runs the commands in the `sh` blocks of the README and docs/, each page in order in a scratch folder.

A suite that is given --arch or --quick really runs. Any other needs a GPU, so it is checked with --dry-run, and the
records in results/ stand in for its output. Scripts that install, download or submit are only checked for their flags.
A command with placeholders belongs in a `text` block.
"""

import re
import shlex
import sys

import pytest

from conftest import GPUCHAR, ROOT, Program

pytestmark = pytest.mark.slow

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
RUN = ("gpuchar", "scripts/gpuchar", "gpuchar-plot", "scripts/plot", "jq")

# One plot for each command is enough to show that its files and flags are right.
FIRST_PLOT_ONLY = """
from gpuchar_plot import __main__, output
choose = output.choose_plots
output.choose_plots = lambda *arguments: choose(*arguments)[:1]
__main__.main()
"""

PRELUDE = r"""
set -eo pipefail
gpuchar() {
    if [[ ! $1 =~ ^(latency|sweep|spill|nested|pipeline|all)$ || " $* " =~ \ --(arch|quick|dry-run|init|help)[\ =] ]]
    then
        "$GPUCHAR" "$@"
        return
    fi
    [[ " $* " != *" --config "* ]] || return 0 # only a GPU writes that file
    "$GPUCHAR" "$@" --dry-run || return
    [[ " $* " =~ \ -o\ ([^ ]+) ]] || return 0
    local output=${BASH_REMATCH[1]} whole=(results/*/sweep.jsonl) # a folder that has every suite
    cat "${whole[0]%/*}"/${1/#all/*}.jsonl >"$output" || "$GPUCHAR" sweep @small --quick -o "$output" --force
}
gpuchar-plot() { PYTHONPATH=$ROOT/scripts "$PYTHON" -c "$FIRST_PLOT_ONLY" "$@"; }
scripts/gpuchar() { gpuchar "$@"; }
scripts/plot() { gpuchar-plot "$@"; }
"""


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [(line, words) for line in lines if (words := shlex.split(line, comments=True))]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, architectures, tmp_path):
    pytest.importorskip("matplotlib")
    for name in ("datasets", "examples", "results", "workloads"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "graph.mtx").write_text("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n")
    script = PRELUDE
    for line, words in commands(page):
        if "sm_120" in words and "sm_120" not in architectures:  # before CUDA 12.8
            continue
        if words[0] in RUN:
            script += f"echo + {shlex.quote(line)} >&2\n{line}\n"
        elif words[0].startswith("scripts/"):
            source = (ROOT / words[0]).read_text(encoding="utf-8")
            own = words[: words.index("--")] if "--" in words else words
            assert all(word in source for word in own if word.startswith("--")), line
        if words[0] == "scripts/fetch-datasets":
            script += f"ln -sfn datasets/samples {shlex.quote(words[-1])}\n"
    env = {"GPUCHAR": GPUCHAR, "ROOT": ROOT, "PYTHON": sys.executable, "FIRST_PLOT_ONLY": FIRST_PLOT_ONLY}
    Program("bash").run("-c", script, env=env, cwd=tmp_path)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([^)#: ]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
