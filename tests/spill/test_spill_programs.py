"""Whole programs: their sources on the way in, and gpuchar nvcc on the way out."""

import json
import os
import re
import subprocess
import sys

import pytest

from spill_kernels import ARGUMENTS, KERNELS, NO_PREDICTOR, STATIC, built

pytestmark = pytest.mark.slow

HEADER = """
typedef double real;
typedef struct { real *cells; int side; } Grid;
extern "C" __global__ void relax(Grid, const real *, real);
#define KERNEL __global__ void __launch_bounds__(THREADS)
"""
PROGRAM = f"""
#include <cstdio>
#include "grid.h"
#include "{KERNELS}/moments.cuh"
extern "C" __global__ void relax(Grid grid, const real *__restrict__ sources, real omega) {{
    grid.cells[grid.side] = omega * sources[0];
}}
namespace {{
template <class T, int SUMS> KERNEL moments(const T *samples, int rows, T *out) {{
    power_sums<SUMS>(samples, rows, out);
}}
}}
int main() {{
    float *data, sum = 0;
    cudaMalloc(&data, 1 << 20);
    for (dim3 block : {{dim3(128), dim3(8, 4, 2), dim3(256)}}) {{
        cudaMemset(data, 0x3F, 1 << 20);
        moments<float, 48><<<2, block>>>(data, 4, data + 4096);
        int refused = cudaGetLastError();
        cudaMemcpy(&sum, data + 4096 + 47 * 2 * block.x, sizeof sum, cudaMemcpyDeviceToHost);
        std::printf("%d %a\\n", refused != 0, sum);
    }}
}}
"""
FLAGS = ["-Iinclude", "-DTHREADS=256", "-maxrregcount=100"]


@pytest.fixture(scope="module")
def project(tmp_path_factory, nvcc):
    folder = tmp_path_factory.mktemp("it's a project")
    (folder / "include").mkdir()
    (folder / "include/grid.h").write_text(HEADER)
    (folder / "program.cu").write_text(PROGRAM)
    command = f"ccache nvcc {' '.join(FLAGS)} -gencode arch=compute_90,code=sm_90 -MD -MF x.d -x cu -c program.cu"
    entry = {"directory": str(folder), "file": "program.cu", "command": command}
    (folder / "commands.json").write_text(json.dumps([entry]))
    launch = {"schema": 1, "source": "program.cu", "entry": "moments<float, 48>", "grid": 2, "block": 128}
    (folder / "moments.json").write_text(json.dumps(launch | {"nvcc_flags": FLAGS, "arguments": ARGUMENTS}))
    return folder


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("relax", [("cells", "f64"), ("side", "i32"), ("sources", "f64"), ("omega", "f64")]),
        (
            "moments<float, 8>",
            [("samples", "f32"), ("rows", "i32"), ("out", "f32")],
        ),  # the program has no such instance
    ],
)
def test_init_keeps_names_and_types(gpuchar, project, tmp_path, entry, expected):
    flags = ("--compile-commands", project / "commands.json", "--entry", entry, "--arch", "sm_90")
    gpuchar.run("spill", "--init", project / "program.cu", tmp_path / "new.json", *flags)
    arguments = json.loads((tmp_path / "new.json").read_text())["arguments"]
    values = [value for argument in arguments for value in argument.get("fields", [argument])]
    assert [(value["name"], value.get("buffer", value.get("type"))) for value in values] == expected
    [default] = gpuchar.results("spill", tmp_path / "new.json", *STATIC, "--filter", "default", env=NO_PREDICTOR)
    assert default["metrics"]["compiler"] == "nvcc"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--nvcc-flags=-G"], "-G turns optimisation off"),
        (["--nvcc-flags=-O3"], "grid.h"),
        (["--nvcc-flags='"], "quote"),
    ],
)
def test_flags_that_will_not_do_are_explained(gpuchar, project, tmp_path, flags, message):
    [result] = gpuchar.results(
        "spill", "--init", project / "program.cu", *flags, "--arch", "sm_90", cwd=tmp_path, code=1
    )
    assert message in result["reason"]


def assemble(project, *command, source="program.cu", output="program.cubin"):
    """What it printed, and the registers, local bytes and shared bytes of `moments`."""
    words = [*command, *FLAGS, "-arch=sm_90", "-cubin", "-Xptxas", "-v", source, "-o", output]
    log = subprocess.run(words, cwd=project, capture_output=True, text=True, check=True).stderr
    used = re.search(r"for \w*moments\w*\s+(\d+) bytes stack.*?Used (\d+) reg(.*?)\n", log, re.DOTALL)
    return log, [int(used[2]), int(used[1]), sum(map(int, re.findall(r"(\d+) bytes smem", used[3])))]


def resources(metrics):
    return [metrics[key] for key in ("registers", "local_bytes", "shared_bytes")]


def test_the_advised_edit_is_the_build_that_is_timed(gpuchar, nvcc, project):
    flags = ("--regs", 32, "--spill", "local")
    local = built(gpuchar.results("spill", project / "moments.json", *STATIC, *flags, env=NO_PREDICTOR))["local", 32]
    (project / "edited.cu").write_text(PROGRAM.replace("KERNEL moments", f"__global__ void {local['bounds']} moments"))
    assert assemble(project, nvcc.path, source="edited.cu")[1] == resources(local)


def emit_demoted(gpuchar, project, folder, *flags):
    flags += ("--strategy", "cfg", "--regs", 40, "--spill", "demote", "--filter", "demote", "--emit", folder)
    return built(gpuchar.results("spill", project / "moments.json", *flags))["demote", 40]


@pytest.fixture(scope="module")
def tuned(gpuchar, project):
    return emit_demoted(gpuchar, project, project / "tuned", "--arch", "sm_90")


def test_nvcc_builds_the_tuned_kernel_though_its_file_has_changed_around_it(gpuchar, nvcc, project, tuned):
    assert "relax" in next((project / "tuned").glob("*.best.ptx")).read_text()
    (project / "moved.cu").write_text("__global__ void earlier(int *a) { while (*a++) a[9]++; }" + PROGRAM)
    log, made = assemble(
        project, gpuchar.path, "nvcc", "--tuned", "tuned", "--", nvcc.path, "-lineinfo", source="moved.cu"
    )
    assert tuned["slot_bytes"] > 0 and made == resources(tuned)
    assert "built as tuned" in log and "warning" not in log


def test_a_kernel_that_has_changed_is_left_alone(gpuchar, nvcc, project, tuned):
    (project / "changed.cu").write_text(PROGRAM.replace("(samples, rows, out)", "(samples, rows + 1, out)"))
    log, made = assemble(project, gpuchar.path, "nvcc", "--tuned", "tuned", "--", nvcc.path, source="changed.cu")
    assert "warning" in log and "has changed since it was tuned" in log
    assert made[0] > 40 and made[2] == 0


def test_native_is_spelt_out_since_nvcc_would_pass_the_stand_in_by(gpuchar, project, tuned, tmp_path):
    steps = f"#$ PATH={project / 'tuned'}\n#$ ptxas -arch=sm_90 -m64 a.ptx\n"
    (tmp_path / "steps").write_text(steps)
    script = 'case "$*" in *--dryrun) cat steps ;; *) echo "$@" ;; esac'
    command = ("/bin/sh", "-c", script, "nvcc", "-arch", "native", "a.cu")
    done = gpuchar.run("nvcc", "--tuned", project / "tuned", "--", *command, cwd=tmp_path)
    assert done.stdout.startswith("-gencode=arch=compute_90,code=sm_90 a.cu")


def test_the_compilers_own_outcome_passes_through(gpuchar, nvcc, project, tuned):
    wrapper = ("nvcc", "--tuned", project / "tuned", "--")
    gpuchar.run(*wrapper, "sh", "-c", "exit 9", code=9)
    done = gpuchar.run(*wrapper, nvcc.path, "-arch=compute_90", "-c", "--dryrun", "program.cu", cwd=project)
    assert "no machine code for sm_90" in done.stderr
    assert "no NAME.best.json" in gpuchar.run("nvcc", "--tuned", project / "include", "--", "true", code=1).stderr
    version = subprocess.run([project / "tuned/ptxas", "--version"], capture_output=True, text=True, check=True).stdout
    assert "release" in version and re.search("tuned builds [0-9a-f]{32}", version)


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout.splitlines()


@pytest.mark.gpu
def test_another_block_gives_the_same_result_or_is_refused(gpuchar, nvcc, project):
    assert emit_demoted(gpuchar, project, project / "timed", "--quick")["slot_bytes"] > 0
    command = (nvcc.path, *FLAGS, "-arch=native", "program.cu", "-o")
    output_of(*command, "before", cwd=project)
    assert "built as tuned" in gpuchar.run("nvcc", "--tuned", "timed", "--", *command, "after", cwd=project).stderr
    before, after = output_of(project / "before"), output_of(project / "after")
    assert after[:2] == before[:2] and all(line.startswith("0 ") for line in before)
    assert after[2] == "1 0x1.7e7e7ep-1"  # as cudaMemset left it


def tune(gpuchar, folder, *program):
    before = gpuchar.run("capture", "-o", folder, "--top", 1, "--", *program).stdout.splitlines()
    gpuchar.run("spill", folder, "--quick", "--regs", 255, "--filter", "demote", "--emit", folder)
    return before


@pytest.mark.gpu
def test_the_example_program_is_captured_tuned_and_rebuilt(gpuchar, nvcc, gpus, root, tmp_path):
    source = root / "examples/spill/program/oscillators.cu"
    command = (nvcc.path, "-arch=" + gpus[0]["arch"], source, "-o", tmp_path / "program")
    output_of(*command)
    before = tune(gpuchar, tmp_path / "tuned", tmp_path / "program")
    assert "built as tuned" in gpuchar.run("nvcc", "--tuned", tmp_path / "tuned", "--", *command).stderr
    assert output_of(tmp_path / "program")[0] == before[0]


@pytest.mark.gpu
def test_the_triton_example_is_captured_tuned_and_rebuilt(gpuchar, root, tmp_path):
    pytest.importorskip("triton")
    program = (sys.executable, root / "examples/spill/softmax.py")
    before = tune(gpuchar, tmp_path, *program)
    settings = {"TRITON_PTXAS_PATH": str(tmp_path / "ptxas"), "TRITON_CACHE_DIR": str(tmp_path / "cache")}
    assert output_of(*program, env=os.environ | settings)[0] == before[0]
    assert "built as tuned" in (tmp_path / "applied.log").read_text()
