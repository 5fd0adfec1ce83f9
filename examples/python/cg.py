"""Solves a Poisson problem by conjugate gradients, with the product of torch.sparse and with an emitted one.

    gpuchar sweep gen:stencil,side=128,points=27 --precision f64 --schedule auto-prepared --emit kernels
    cmake -S kernels -B kernels/build && cmake --build kernels/build -j
    python examples/python/cg.py kernels/build/libgpuchar_kernels.so

Both run the same solver on the same arrays. A time is the median of five whole solves, each with its set-up.
"""

import argparse
import itertools
import statistics
import time
import warnings
from collections.abc import Callable

import torch
from kernels import Plan

Product = Callable[[torch.Tensor], torch.Tensor]


def laplacian(side: int, dtype: torch.dtype) -> torch.Tensor:
    """The 27-point stencil on a cube, in CSR."""
    steps = torch.tensor(list(itertools.product((-1, 0, 1), repeat=3)), dtype=torch.int32, device="cuda")
    points = torch.cartesian_prod(*[torch.arange(side, dtype=torch.int32, device="cuda")] * 3)
    neighbours = points[:, None] + steps
    inside = ((neighbours >= 0) & (neighbours < side)).all(2)
    columns = ((neighbours[..., 0] * side + neighbours[..., 1]) * side + neighbours[..., 2])[inside]
    values = torch.where((steps == 0).all(1), 26, -1).to(dtype).expand(side**3, 27)[inside]
    offsets = torch.nn.functional.pad(inside.sum(1).cumsum(0), (1, 0)).int()
    return torch.sparse_csr_tensor(offsets, columns, values, (side**3, side**3))


def solve(product: Product, b: torch.Tensor, tolerance: float) -> tuple[torch.Tensor, int]:
    """It looks at the residual every tenth iteration, since that waits for the GPU."""
    x, r, p = torch.zeros_like(b), b.clone(), b.clone()
    squared = r @ r
    limit = tolerance**2 * squared.item()
    for iteration in range(1, 10_001):
        q = product(p)
        step = squared / (p @ q)
        x.addcmul_(step, p)
        r.addcmul_(step, q, value=-1)
        last, squared = squared, r @ r
        torch.addcmul(r, squared / last, p, out=p)
        if iteration % 10 == 0 and squared.item() <= limit:
            return x, iteration
    raise RuntimeError("the solver did not converge")


def emitted_product(library: str, kernel: str, a: torch.Tensor) -> Product:
    stream = torch.cuda.current_stream().cuda_stream
    plan = Plan(library, kernel, tuple(a.shape), a.crow_indices(), a.col_indices(), a.values(), stream)
    y = torch.empty(a.shape[0], dtype=a.dtype, device="cuda")

    def product(x: torch.Tensor) -> torch.Tensor:
        plan.multiply(x, y, stream)
        return y

    return product


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", help="libgpuchar_kernels.so")
    parser.add_argument("--side", type=int, default=128, help="of the cube")
    parser.add_argument("--precision", choices=("f32", "f64"), default="f64")
    options = parser.parse_args()
    dtype, tolerance = (torch.float64, 1e-8) if options.precision == "f64" else (torch.float32, 1e-4)

    warnings.filterwarnings("ignore", "Sparse")  # that it is in beta
    torch.manual_seed(1)
    torch.cuda.set_stream(torch.cuda.Stream())
    a = laplacian(options.side, dtype)
    b = a @ torch.randn(a.shape[0], dtype=dtype, device="cuda")
    print(f"{a.shape[0]} unknowns, {len(a.values())} entries, {options.precision}, {torch.cuda.get_device_name()}")
    makers: dict[str, Callable[[], Product]] = {
        "torch.sparse": lambda: a.mv,
        "emitted": lambda: emitted_product(options.library, f"spmv_{options.precision}", a),
    }
    for name, make in makers.items():
        seconds = []
        for _ in range(6):  # the first loads the kernels
            torch.cuda.synchronize()
            start = time.perf_counter()
            x, iterations = solve(make(), b, tolerance)
            torch.cuda.synchronize()
            seconds.append(time.perf_counter() - start)
        residual = ((b - a @ x).norm() / b.norm()).item()
        median_ms = 1e3 * statistics.median(seconds[1:])
        print(f"{name:13} {median_ms:8.1f} ms, {iterations} iterations, residual {residual:.1e}")
        if not residual <= 2 * tolerance:
            raise SystemExit(f"{name} gave a wrong solution")


if __name__ == "__main__":
    main()
