"""Calls a library from `gpuchar sweep --emit` on PyTorch or CuPy arrays, with no copy.

    plan = Plan("OUT/build/libgpuchar_kernels.so", "spmv_f32", shape, offsets, columns, values, stream)
    plan.multiply(x, y, stream)

`stream` is torch.cuda.current_stream().cuda_stream, or cupy.cuda.get_current_stream().ptr.
"""

import math
import weakref
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any


class Csr(Structure):
    _fields_ = [
        *[(name, c_int64) for name in ("rows", "cols", "nnz")],
        ("offsets", c_void_p),
        ("offset_bits", c_int),
        ("columns", c_void_p),
        ("values", c_void_p),
    ]


def address(name: str, array: Any, dtype: str, count: int) -> int:
    """The library sees only addresses, so the type and size are checked here."""
    interface = array.__cuda_array_interface__
    if interface["typestr"] != dtype or math.prod(interface["shape"]) != count or interface.get("strides"):
        raise ValueError(f"{name} must be {count} contiguous elements of type {dtype}")
    return int(interface["data"][0])


class Plan:
    """spmv_f32 or spmv_f64 on one CSR matrix, whose offsets are int32 or int64 and whose columns are int32."""

    def __init__(
        self,
        path: str | Path,
        kernel: str,
        shape: tuple[int, int],
        offsets: Any,
        columns: Any,
        values: Any,
        stream: int,
    ) -> None:
        self.library = library = CDLL(str(Path(path).resolve()))
        library.gpuchar_last_error.restype = library.gpuchar_plan_describe.restype = c_char_p
        library.gpuchar_plan_create.argtypes = [POINTER(c_void_p), c_char_p, POINTER(Csr), c_void_p]
        library.gpuchar_multiply.argtypes = [c_void_p, c_double, c_void_p, c_double, c_void_p, c_void_p]
        self.shape, self.dtype = shape, {"spmv_f32": "<f4", "spmv_f64": "<f8"}[kernel]
        self.arrays = offsets, columns, values  # the plan goes on reading them
        wide = offsets.__cuda_array_interface__["typestr"] == "<i8"
        matrix = Csr(
            *shape,
            len(columns),
            address("offsets", offsets, "<i8" if wide else "<i4", shape[0] + 1),
            64 if wide else 32,
            address("columns", columns, "<i4", len(columns)),
            address("values", values, self.dtype, len(columns)),
        )
        self.handle = c_void_p()
        self.require(library.gpuchar_plan_create(byref(self.handle), kernel.encode(), byref(matrix), stream))
        self.description: str = library.gpuchar_plan_describe(self.handle).decode()
        weakref.finalize(self, library.gpuchar_plan_free, self.handle)

    def require(self, status: int) -> None:
        if status:
            raise RuntimeError(self.library.gpuchar_last_error().decode())

    def multiply(self, x: Any, y: Any, stream: int, alpha: float = 1, beta: float = 0) -> None:
        """Queues y = alpha A x + beta y."""
        source, target = address("x", x, self.dtype, self.shape[1]), address("y", y, self.dtype, self.shape[0])
        self.require(self.library.gpuchar_multiply(self.handle, alpha, source, beta, target, stream))
