"""scripts/setup in a copy of the scripts, with stand-ins for the package clients, so that nothing is installed."""

import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.slow

BASIC_TOOLS = "awk bash cat cmp cp dirname env grep head install mkdir paste realpath rm sed sort"
# Notes what pip was asked for, and leaves a wheel's folder where it was asked to.
FAKE_PYTHON = 'echo "${@: -1}" >>"$HOME/asked"; mkdir -p "${@: -2:1}/nvidia/cu13/bin"'


class Host:
    def __init__(self, folder, root):
        self.folder = folder
        shutil.copytree(root / "scripts", folder / "scripts", ignore=shutil.ignore_patterns("gpuchar_plot"))
        (folder / "bin").mkdir()
        for tool in BASIC_TOOLS.split():
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        for tool in ("cc", "meson", "ninja", "pkg-config"):
            self.program(f"bin/{tool}", "")
        self.program(".deps/venv/bin/python", FAKE_PYTHON)
        self.program(".deps/venv/bin/pip", "")

    def file(self, name, text=""):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def program(self, name, body):
        self.file(name, f"#!/usr/bin/env bash\n{body}\n")
        (self.folder / name).chmod(0o755)

    def toolkit(self, *files):
        self.file("cuda/include/cuda.h", "#define CUDA_VERSION 12040\n")
        for name in ("nvrtc.h", "nvJitLink.h", "cusparse.h", "nv/target"):
            self.file(f"cuda/include/{name}")
        for name in files:
            self.file(f"cuda/{name}")

    def setup(self, *arguments):
        env = {"PATH": self.folder / "bin", "HOME": self.folder, "CUDA_HOME": self.folder / "cuda"}
        command = [self.folder / "scripts/setup", *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    @property
    def asked(self):
        return (self.folder / "asked").read_text().splitlines() if (self.folder / "asked").exists() else []


@pytest.fixture
def host(tmp_path, root):
    return Host(tmp_path, root)


def test_with_nothing_missing_it_does_and_says_nothing(host):
    host.toolkit("bin/ptxas", "bin/nvdisasm")
    done = host.setup("run")
    assert (done.returncode, done.stdout, done.stderr, host.asked) == (0, "", "", [])


def test_missing_parts_match_the_toolkit_and_are_announced(host):
    host.toolkit()
    done = host.setup("run")
    assert host.asked == ["cuda-toolkit[nvcc]==12.4.*", "nvidia-cuda-nvdisasm<13.1"]
    assert all(package in done.stderr for package in host.asked)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_newest_nvdisasm_serves_where_there_is_none_for_volta(host):
    host.toolkit("bin/ptxas")
    host.program(".deps/venv/bin/python", FAKE_PYTHON + '; [[ $* != *"<"* ]]')
    done = host.setup("run")
    assert (done.returncode, host.asked) == (0, ["nvidia-cuda-nvdisasm<13.1", "nvidia-cuda-nvdisasm"])
    assert "cannot read sm_70" in done.stderr


def test_conda_gives_an_nvdisasm_for_volta_where_no_wheel_does(host):
    host.toolkit("bin/ptxas")
    host.program(".deps/venv/bin/python", FAKE_PYTHON + '; [[ $* != *"<"* ]]')
    host.program("bin/micromamba", 'echo "${@: -1}" >>"$HOME/asked"; mkdir -p "$4/bin"; echo old >"$4/bin/nvdisasm"')
    done = host.setup("run")
    assert (done.returncode, host.asked) == (0, ["nvidia-cuda-nvdisasm<13.1", "cuda-nvdisasm=12.*"])
    assert (host.folder / ".deps/cuda/bin/nvdisasm").read_text() == "old\n"


def test_without_apt_it_lists_what_to_install(host):
    (host.folder / "bin/meson").unlink()
    host.program("bin/pkg-config", "[[ $2 != libcjson ]]")
    done = host.setup("run")
    assert done.returncode == 1
    assert ": meson libcjson-dev\n" in done.stderr
    assert "--prefix" in done.stderr


@pytest.mark.parametrize(
    ("driver", "capability", "release"),
    [("13.2", "9.0", "13.0"), ("12.4", "9.0", "12.4"), ("12.7", "8.0", "12.6"), ("13.0", "7.0", "12.9")],
)
def test_the_release_that_is_fetched_suits_the_driver_and_the_gpu(host, driver, capability, release):
    host.program("bin/nvidia-smi", f'[[ $# == 0 ]] && echo "| CUDA Version: {driver}  |" || echo {capability}')
    host.program("bin/micromamba", 'echo "$*" >>"$HOME/asked"; mkdir -p "$4/conda-meta"; [[ $* != *cjson ]]')
    done = host.setup("--prefix", host.folder / "prefix")
    assert f" cuda-version={release} " in host.asked[0]
    assert done.returncode == 1
    assert "--cjson DIR" in done.stderr


@pytest.mark.parametrize("arguments", [["--cuda", "11.8"], ["--prefix"], ["everything"], ["--cjson", os.curdir]])
def test_bad_usage_is_refused(host, arguments):
    done = host.setup(*arguments)
    assert (done.returncode, host.asked) == (2, [])
    assert arguments[0] in done.stderr
