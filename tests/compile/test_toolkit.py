"""Which of the toolkit's parts are taken where the folders hold several releases."""

from cli.runs import with_gpus


def parts_under(gpuchar, **env):
    return {record["name"]: record for record in gpuchar.records("devices", env=env) if record["type"] == "part"}


def fake_toolkit(folder, major, *files):
    for name in ("include/cuda.h", *files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#define CUDA_VERSION {major}000\n")
    return folder


def test_parts_of_another_release_than_ptxas_are_passed_over(gpuchar, tmp_path):
    ours = fake_toolkit(tmp_path / "99", 99, "bin/ptxas", "include/cuda_runtime.h")
    (ours / "bin/ptxas").write_text("#!/bin/sh\necho 'release 99.0, V99.0.1'\n")
    (ours / "bin/ptxas").chmod(0o755)
    other = fake_toolkit(tmp_path / "98", 98, "lib/libcudadevrt.a")
    env = {"GPUCHAR_CUDA": f"{ours}:{other}", "GPUCHAR_PTXAS": "", "GPUCHAR_CUDADEVRT": ""}

    parts = parts_under(gpuchar, **env)
    assert parts["cudadevrt"]["path"] is None and parts["nvjitlink"]["path"] is None
    assert f"{other}/lib/libcudadevrt.a is from CUDA 98, but ptxas is from CUDA 99" in parts["cudadevrt"]["cure"]
    assert "cuda-cudart-static for CUDA 99" in parts["cudadevrt"]["cure"]
    assert parts["headers"]["path"] != f"{ours}/include"  # they go with NVRTC

    later = fake_toolkit(tmp_path / "later", 99, "lib/libcudadevrt.a")
    env["GPUCHAR_CUDA"] += f":{later}"
    assert parts_under(gpuchar, **env)["cudadevrt"]["path"] == f"{later}/lib/libcudadevrt.a"


def test_a_named_part_that_will_not_do_gives_the_cause(gpuchar, tmp_path):
    (tmp_path / "libcusparse.so.12").write_text("no library")
    parts = parts_under(gpuchar, GPUCHAR_NVDISASM=tmp_path / "typo", GPUCHAR_CUSPARSE=tmp_path / "libcusparse.so.12")
    assert f"GPUCHAR_NVDISASM names {tmp_path}/typo: No such file" in parts["nvdisasm"]["cure"]
    assert "libcusparse.so.12: file too short" in parts["cusparse"]["cure"]


def test_an_nvdisasm_that_has_dropped_volta_is_passed_over_for_it(mock, tmp_path):
    for name, release in (("new", "13.1"), ("old", "12.9")):
        folder = fake_toolkit(tmp_path / name, release[:2], "bin/nvdisasm")
        (folder / "bin/nvdisasm").write_text(f"#!/bin/sh\necho 'release {release}, V{release}.1'\n")
        (folder / "bin/nvdisasm").chmod(0o755)

    def version(capability):
        env = {"GPUCHAR_CUDA": f"{tmp_path}/new:{tmp_path}/old", "GPUCHAR_NVDISASM": "", "MOCK_MAJOR": capability}
        found = mock.records("devices", env=with_gpus(mock, "G") | env, code=None)
        return next(record["version"] for record in found if record.get("name") == "nvdisasm")

    assert (version(9), version(7)) == ("13.1.1", "12.9.1")
