"""Fixtures for the end-to-end tests.

    def test_small_suite(gpuchar):
        results = gpuchar.results("sweep", "@small", "--arch", "sm_90")

The programs are named by the variables GPUCHAR, GPUCHAR_SIMT and GPUCHAR_MOCK, so the same tests run from a build
folder and from a bundle on a GPU host. A test marked `gpu` is skipped where there is no GPU.
"""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
GPUCHAR = Path(os.environ.get("GPUCHAR") or shutil.which("gpuchar") or ROOT / "build" / "gpuchar").resolve()
os.environ["GPUCHAR"] = str(GPUCHAR)  # the plots run it too


class Program:
    def __init__(self, path):
        self.path = path

    def command(self, *arguments):
        return [str(self.path), *map(os.fspath, map(_word, arguments))]

    def run(self, *arguments, code=0, env=None, timeout=600, **options):
        """Runs it to its end, with `env` added to the environment. Asserts the exit code unless `code` is None."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run(
            self.command(*arguments),
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            timeout=timeout,
            check=False,
            **options,
        )
        assert code is None or done.returncode == code, f"{done.args} exited with {done.returncode}:\n{done.stderr}"
        assert "Sanitizer" not in (done.stderr or "") and "runtime error:" not in (done.stderr or ""), done.stderr
        return done

    def records(self, *arguments, **options):
        """Every record that it prints under --format jsonl."""
        output = self.run(*arguments, "--format", "jsonl", **options).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def results(self, *arguments, **options):
        """The same, less the run records."""
        return [record for record in self.records(*arguments, **options) if record["type"] == "result"]


def _word(argument):
    return str(argument) if isinstance(argument, (int, float)) else argument


def _test_program(variable, name):
    """A program that only the tests use: where the variable says, or in the build folder."""
    folder = GPUCHAR.parent
    paths = (
        [Path(os.environ[variable])] if variable in os.environ else [folder / name, *folder.glob(f"tests/**/{name}")]
    )
    for path in paths:
        if path.is_file():
            return Program(path.resolve())
    return pytest.skip(f"{name} is not built; {variable} names it")


@functools.cache
def _devices():
    # A driver that is there but fails is an error, not a reason to skip.
    return Program(GPUCHAR).records("devices")


def _gpus():
    return [record for record in _devices() if record["type"] == "device"]


def has_device_runtime():
    """CUDA 12's wheels lack it."""
    return any(record["type"] == "part" and record["name"] == "cudadevrt" and record["path"] for record in _devices())


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")
    config.addinivalue_line("markers", "cdp: launches kernels from the device, and skips without libcudadevrt.a")
    config.addinivalue_line("markers", "slow: left out of the sanitized build's run")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not _gpus():
        pytest.skip("this machine has no NVIDIA GPU")
    if item.get_closest_marker("cdp") and not has_device_runtime():
        pytest.skip("this toolkit has no libcudadevrt.a")


@pytest.fixture(scope="session")
def gpuchar():
    return Program(GPUCHAR)


@pytest.fixture(scope="session")
def simt():
    """gpuchar with a fake driver that runs device code on the CPU."""
    return _test_program("GPUCHAR_SIMT", "gpuchar-simt")


@pytest.fixture(scope="session")
def mock():
    """gpuchar with test-only suites in place of the real ones."""
    return _test_program("GPUCHAR_MOCK", "gpuchar-mock")


@pytest.fixture(scope="session")
def gpus():
    """The `device` records of this machine."""
    return _gpus()


@pytest.fixture(scope="session")
def architectures(gpuchar):
    """What --arch takes with this toolkit."""
    return re.findall(r"sm_\d+", gpuchar.run("devices").stdout.split("--arch takes")[1])


@pytest.fixture(scope="session")
def root():
    """The source tree."""
    return ROOT


@pytest.fixture(scope="session")
def nvcc():
    paths = [record["path"] for record in _devices() if record["type"] == "part" and record["name"] == "nvcc"]
    return Program(paths[0]) if paths[0] else pytest.skip("this toolkit has no nvcc")


@pytest.fixture(scope="session")
def build_with_cmake(nvcc):
    """Builds a project in its folder `build`, which it gives. Any warning of -Wall fails it."""
    if not shutil.which("cmake"):
        pytest.skip("cmake is not on PATH")

    def build(source, *options):
        strict = [f"-DCMAKE_{language}_FLAGS=-Wall -Werror" for language in ("C", "CXX")]
        strict += ["-DCMAKE_CUDA_FLAGS=-Xcompiler=-Wall,-Werror -Werror=all-warnings"]
        Program("cmake").run(
            "-S", source, "-B", source / "build", f"-DCMAKE_CUDA_COMPILER={nvcc.path}", *strict, *options
        )
        Program("cmake").run("--build", source / "build", "-j", len(os.sched_getaffinity(0)))
        return source / "build"

    return build
