"""gpuchar export accel-sim, on made-up records."""

import re

import pytest

from microbench import machine


def read_options(folder):
    """As the simulator reads them: comments go, and the words that are left are pairs."""
    text = "".join((folder / name).read_text() for name in ["gpgpusim.config", "trace.config"])
    words = re.sub("#.*", "", text).split()
    assert all(name.startswith("-") for name in words[::2]) and len(set(words[::2])) == len(words) / 2
    sources = dict(re.findall(r"^(-\S+) \S+  # (.*)", text, re.MULTILINE))
    assert list(sources) == words[::2] and all(re.match("measured|driver|assumed", s) for s in sources.values())
    assert not re.search(r"[{}]|[,:=][,:]|[,:=]$|nan", " ".join(words), re.MULTILINE)
    return dict(zip(words[::2], words[1::2], strict=True)), sources


def export(gpuchar, tmp_path, *files, code=0):
    return gpuchar.run("export", "accel-sim", *files, "-o", tmp_path / "out", code=code)


def test_each_figure_goes_to_its_option(gpuchar, tmp_path):
    files = machine.save(tmp_path / "a", machine.usual()), machine.save(tmp_path / "b", machine.slower())
    assert export(gpuchar, tmp_path, *files).stderr == ""
    options, sources = read_options(tmp_path / "out")
    expected = {
        "-gpgpu_n_clusters": "100",
        "-gpgpu_clock_domains": "1500:1500:1500:2000",
        "-gpgpu_kernel_launch_latency": "3000",
        "-ptx_opcode_latency_int": "10,11,12,12,100,13",
        "-ptx_opcode_latency_fp": "14,15,16,17,101",
        "-ptx_opcode_latency_dp": "18,103,19,20,102",
        "-ptx_opcode_initiation_dp": "3,33,3,4,32",
        "-trace_opcode_latency_initiation_sp": "17,3",
        "-trace_opcode_latency_initiation_spec_op_3": "22,4",
        "-specialized_unit_3": "1,4,22,4,4,TENSOR",
        "-gpgpu_smem_latency": "23",
        "-gpgpu_l1_latency": "32",
        "-gpgpu_l2_rop_latency": "248",
        "-dram_latency": "380",
        "-gpgpu_unified_l1d_size": "256",
        "-gpgpu_shmem_option": "0,8,16,32,64,100,132,164,196,228",
        "-gpgpu_n_mem": "40",
        "-gpgpu_num_reg_banks": "32",
    }
    assert {name: options[name] for name in expected} == expected
    assert options["-gpgpu_cache:dl2"].startswith("S:256:128:20,")  # 50 MiB in 80 slices
    assert options["-gpgpu_cache:il1"].startswith("N:32:128:16,")
    assert ":RCD=28:" in options["-gpgpu_dram_timing_opt"]
    assert sources["-gpgpu_num_reg_banks"].startswith("measured") and sources["-gpgpu_n_mem"].startswith("driver")


def test_a_slow_probe_that_is_missing_is_assumed_and_named(gpuchar, tmp_path):
    records = machine.save(tmp_path / "a", machine.usual(), "Two\n-lines 1", memory_bus_bits=256, memory_mhz=7000)
    assert "gpuchar latency --class register-banks" in export(gpuchar, tmp_path, records).stderr
    options, sources = read_options(tmp_path / "out")
    assert re.match("assumed.* --class instruction-cache", sources["-gpgpu_cache:il1"]) and "-lines" not in options
    assert (options["-gpgpu_n_mem"], options["-gpgpu_clock_domains"]) == ("16", "1500:1500:1500:3500")  # GDDR


def test_missing_records_are_named_with_their_command(gpuchar, tmp_path):
    results = [record for record in machine.usual() if record["variant"] not in ("FFMA", "l2")]
    results.append(machine.result("opcode", "FFMA", None))
    message = export(gpuchar, tmp_path, machine.save(tmp_path / "a", results), code=1).stderr
    assert "missing: opcode FFMA, memory l2." in message and "`gpuchar latency --class opcode,memory -o" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("other", "message"), [({"gpu": "GPU B"}, "both GPU B and GPU A"), ({"sm_mhz": None}, "no sm_mhz")]
)
def test_records_that_do_not_describe_one_gpu_are_refused(gpuchar, tmp_path, other, message):
    files = machine.save(tmp_path / "a", machine.slower(), **other), machine.save(tmp_path / "b", machine.usual())
    assert message in export(gpuchar, tmp_path, *files, code=1).stderr


def test_bad_usage_overwrites_nothing(gpuchar, tmp_path):
    records = machine.save(tmp_path / "a", machine.usual())
    assert "accel-sim" in gpuchar.run("export", "gem5", records, "-o", tmp_path, code=2).stderr
    assert "-o DIR" in gpuchar.run("export", "accel-sim", records, code=2).stderr
    export(gpuchar, tmp_path, records)
    assert "--force" in export(gpuchar, tmp_path, records, code=2).stderr
    export(gpuchar, tmp_path, records, "--force")
    inside = machine.save(tmp_path / "out" / "trace.config", machine.usual())
    export(gpuchar, tmp_path, inside, "--force", code=2)
    assert inside.read_text().startswith("{")
