"""Which caps are tried, and the kernels that no cap or only some caps suit."""

import json
import re

import pytest

from spill_kernels import KERNELS, PRAGMA, QUICKLY, STATIC, built, moments, skipped, write_launch

pytestmark = pytest.mark.slow


@pytest.fixture
def spill(gpuchar, tmp_path):
    def run(text, *flags, code=0, env=QUICKLY, **fields):
        return gpuchar.results("spill", write_launch(tmp_path, text, **fields), *STATIC, *flags, code=code, env=env)

    return run


@pytest.fixture(scope="module")
def has_pragma(gpuchar):
    [ptxas] = (part for part in gpuchar.records("devices") if part.get("name") == "ptxas")
    if ptxas["version"].startswith("12."):
        pytest.skip("enable_smem_spilling came with CUDA 13")


@pytest.fixture(scope="module")
def ptx(gpuchar, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptx")
    gpuchar.run(
        "spill", write_launch(folder, moments(40)), *STATIC, "--filter", "default", "--emit", folder, env=QUICKLY
    )
    assert json.loads((folder / "moments.best.json").read_text())["variant"] == "default"
    return (folder / "moments.best.ptx").read_text()


def test_a_bound_that_forces_spills_gets_its_own_count_and_higher_caps(spill):
    found = built(spill(moments(48, "__launch_bounds__(256, 6)"), block=256))
    default = found["default", 0]
    assert (default["registers"], found["demote", 40]["blocks"]) == (40, default["blocks"])
    assert default["spill_bytes"] > 0 == found["demote", 40]["spill_bytes"]
    roomy = sorted(cap for (variant, cap), build in found.items() if variant == "local" and not build["spill_bytes"])
    assert roomy and 40 < roomy[0] <= roomy[-1] < 255
    assert not any(("demote", cap) in found for cap in roomy)


def test_demotion_leaves_what_does_not_fit_to_ptxas(spill):
    found = built(spill(moments(80), "--regs", 40, "--spill", "local,demote"))
    assert 0 < found["demote", 40]["spill_bytes"] < found["local", 40]["spill_bytes"]
    assert found["demote", 40]["blocks"] == found["local", 40]["blocks"]


def test_the_search_stops_where_builds_are_far_slower(spill):
    results = spill(moments(60), "--spill", "local", env={"GPUCHAR_NVCC": "/nonexistent"})
    assert len(built(results)) > 2
    assert "the search stopped at" in skipped(results)["local", 32]


def test_emit_overwrites_no_ptxas_but_its_own(gpuchar, tmp_path):
    (tmp_path / "ptxas").write_text("the real one")
    flags = ("--filter", "default", "--emit", tmp_path)
    [result] = gpuchar.results("spill", write_launch(tmp_path, moments(4)), *STATIC, *flags, env=QUICKLY, code=1)
    assert (tmp_path / "ptxas").read_text() == "the real one" and "would be overwritten" in result["reason"]


def test_a_block_that_cannot_launch_is_capped(spill):
    default = built(spill(moments(80), "--filter", "default", block=1024))["default", 0]
    assert default["capped_to_launch"] and default["registers"] <= 64 and default["blocks"] == 1


@pytest.mark.parametrize("flags", [(), ("--regs", 64)])
def test_a_kernel_with_setmaxnreg_is_never_capped(spill, tmp_path, flags):
    text = (KERNELS / "specialised.cu").read_text()
    results = spill(text, *flags, "--emit", tmp_path, entry="specialised", block=384)
    assert set(built(results)) == {("default", 0)}
    assert len(skipped(results)) >= 3 and all("setmaxnreg" in reason for reason in skipped(results).values())
    manifest = json.loads((tmp_path / "specialised.best.json").read_text())
    assert (manifest["variant"], manifest["arch"]) == ("default", "sm_90a")


def test_a_cap_under_one_instructions_need_is_skipped(spill):
    reasons = skipped(spill((KERNELS / "wgmma.cu").read_text(), "--regs", 48, "--arch", "sm_90a", entry="product"))
    assert "needs more than 48 registers" in reasons["local", 48] == reasons["demote", 48]


def test_a_kernels_own_pragma_is_not_in_its_local_builds(spill, has_pragma):
    found = built(spill(moments(48, "__launch_bounds__(128)", PRAGMA), "--regs", 40, "--spill", "local,pragma"))
    assert found["local", 40]["shared_bytes"] == 0 < found["pragma", 40]["shared_bytes"]


def test_the_pragma_is_skipped_beside_printf(spill, has_pragma):
    results = spill(moments(40, first='if (!rows) printf("none");'), "--regs", 48, "--spill", "local,pragma")
    assert ("local", 48) in built(results) and "printf" in skipped(results)["pragma", 48]


def test_spills_of_called_functions_count(spill):
    text = moments(48).replace('extern "C" __global__', "__noinline__ __device__").replace(" moments(", " callee(")
    text += 'extern "C" __global__ void moments(const float *a, int b, float *c) { callee(a, b, c); }'
    assert built(spill(text, "--regs", 32, "--spill", "local"))["local", 32]["spill_bytes"] > 64


def test_older_ptx_with_a_pragma_before_its_body_takes_every_cap(spill, ptx, has_pragma):
    text = re.sub(r"\.version .*", ".version 8.0", ptx).replace(")\n{", ')\n.pragma "nounroll";\n{', 1)
    assert '.pragma "nounroll";\n{' in text
    found = built(spill(text, "--regs", 40, suffix=".ptx"))
    assert [found[variant, 40]["registers"] for variant in ("local", "pragma", "demote")] == [40] * 3


@pytest.mark.parametrize(
    ("pattern", "replacement", "cure"),
    [(r"\.version .*", ".version 19.4", "newer CUDA toolkit"), (r"(\.target .*)", r"\1, debug", "-G")],
)
def test_ptx_that_cannot_be_assembled_gets_its_cure(spill, ptx, pattern, replacement, cure):
    text = re.sub(pattern, replacement, ptx)
    [result] = spill(text, suffix=".ptx", code=1)
    assert "kernel.ptx" in result["reason"] and cure in result["reason"]


ALIGNED = """extern __shared__ __align__(256) char tiles[];
    if (__cvta_generic_to_shared(tiles) % (rows * 256)) __trap();"""


def test_slots_move_dynamic_shared_memory_by_whole_swizzles(spill):
    found = built(
        spill(moments(44, first=ALIGNED), "--regs", 40, "--spill", "demote", block=96, dynamic_shared_bytes=512)
    )
    demoted = found["demote", 40]
    assert demoted["slot_bytes"] > 0 and demoted["dynamic_shared_bytes"] == 512
    assert (demoted["shared_bytes"] - found["default", 0]["shared_bytes"]) % 1024 == 0


@pytest.mark.gpu
def test_dynamic_shared_memory_keeps_its_alignment(gpuchar, tmp_path):
    launch = write_launch(tmp_path, moments(44, first=ALIGNED), block=96, dynamic_shared_bytes=512)
    demoted = built(gpuchar.results("spill", launch, "--quick", "--regs", 40, "--spill", "demote"))["demote", 40]
    assert demoted["slot_bytes"] > 0 and demoted["bit_identical"]
