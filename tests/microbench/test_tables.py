"""The latency suite's tables and plots, and how `show` narrows and combines records."""

import re

import pytest

import made_up
from microbench import machine


@pytest.fixture
def records(tmp_path):
    mixed = machine.result("int", "add.s32", 5.1, 3, sass={"IADD3": 0.53, "IMAD.IADD": 0.47})
    moved = machine.result("int", "div.u32", 130, 3, sass={"MUFU.RCP": 1, "MOV": 0.4, "IMAD.MOV": 0.6})
    return machine.save(tmp_path / "a", [mixed, moved, *machine.usual(), *machine.slower()])


def test_the_summary_leads_with_opcodes_and_says_what_is_unknown(gpuchar, records):
    summary = gpuchar.run("show", records, "--summary").stdout
    assert summary.split("\n\n")[1].startswith("Machine instructions")
    assert re.search(r"IADD3 +10\.0 +1\.0 +alu", summary) and re.search(r"l2 +280\.0 +128 B +32 B +64 B +16\n", summary)
    assert re.search(r"l1 .* \?\n", summary) and "No ways for l1: it is hashed." in " ".join(summary.split())


def test_a_mixture_is_marked_beside_its_number(gpuchar, records):
    table = gpuchar.run("show", records, "--class", "int").stdout
    assert re.search(r"add\.s32 +mix 5\.1", table) and re.search(r"div\.u32 +130\.0", table)


@pytest.mark.parametrize("format_name", ["markdown", "latex"])
def test_only_the_terminal_shortens_names(gpuchar, records, format_name):
    assert machine.WMMA in gpuchar.run("show", records, "--format", format_name).stdout
    assert "wmma.mma.m16n16k16.f32.f32 " in gpuchar.run("show", records).stdout


def test_class_and_filter_narrow_every_format(gpuchar, records):
    kept = gpuchar.results("show", records, "--class", "opcode, memory", "--filter", "F?A*", "--filter", "l?")
    assert [record["variant"] for record in kept] == ["l1", "l2"]
    table = gpuchar.run("show", records, "--class", "opcode", "--class", "int", "--filter", "F*").stdout
    assert "FFMA" in table and "IADD3" not in table and "4 cases" in table
    assert "these records have int, opcode" in gpuchar.run("show", records, "--class", "int,fp8", code=2).stderr
    assert "matches no variant" in gpuchar.run("show", records, "--class", "int", "--filter", "F*", code=2).stderr


def test_several_gpus_get_a_column_each(gpuchar, records, tmp_path):
    results = [machine.result("opcode", "FFMA", 6, issue_cycles=2), machine.result("wmma", machine.WMMA, 40, 3)]
    other = machine.save(tmp_path / "b", results, "GPU B")
    table = gpuchar.run("show", records, other, "--class", "opcode,wmma", "--format", "markdown").stdout
    for row in ["name | GPU A | GPU B", "FFMA | 17.0 | 6.0", "FADD | 14.0 | -", f"{machine.WMMA} | 104.0 | 40.0"]:
        assert f"| {row} |" in table


def test_so_do_those_of_any_other_suite(gpuchar, tmp_path):
    def save(gpu, times):
        results = [made_up.result("later", "copy", variant, us, input="a") for variant, us in times.items()]
        return machine.save(tmp_path / gpu, results, gpu)

    table = gpuchar.run("show", save("A", {"fast": 2, "slow": 9}), save("B", {"slow": None, "fast": 1.5})).stdout
    assert re.search(r"case +unit +A +B\n.*\na copy fast +us +2\.00 +1\.50\na copy slow +us +9\.00 +failed\n", table)


@pytest.mark.slow
def test_the_slower_probes_have_plots(records, root, monkeypatch):
    figure = pytest.importorskip("matplotlib.figure")
    monkeypatch.syspath_prepend(root / "scripts")
    plotting = pytest.importorskip("gpuchar_plot.latency_machine")
    plots = {
        plot.name: plot for plot in plotting.plots(pytest.importorskip("gpuchar_plot.records").load([records]).cases)
    }
    assert plots["latency-roofline"].finding.endswith("bf16 tensor 800, f32 60.")  # not the sparse rate
    assert plots["latency-tlb"].finding.endswith("12 cycles beyond 256 MiB.")
    assert "9 cycles beyond 8 KiB, 30 cycles beyond 63 KiB" in plots["latency-instruction-cache"].finding
    drawn = {name: figure.Figure() for name in plots}
    for name, plot in plots.items():
        plot.draw(drawn[name])
        drawn[name].draw_without_rendering()
    cells = drawn["latency-l2-map"].axes[0].images[0].get_array().tolist()
    assert cells == [[200, 200, 400, 400]] * 3 + [[400, 400, 200, 200]] * 3
