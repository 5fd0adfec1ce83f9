"""SpMM in every order and type, in the simulator. gpuchar itself checks each result."""

import pytest

pytestmark = pytest.mark.slow

SMALL = ["--block", 64, "--items", 3, "--group", 4]


def spmm(simt, *arguments, code=0):
    return simt.results("sweep", "--workload", "spmm", *arguments, code=code)


def test_a_schedule_takes_column_order_and_16_bit_values(simt, write_matrix):
    # The long row has the reference's second kernel, and the small values are subnormal in f16.
    matrix = write_matrix("mixed", [3, 0, 2100, 40], scale=1e-4)
    arguments = [matrix, "--schedule", "vector", "--columns", 6, *SMALL]
    results = spmm(simt, *arguments, "--precision", "f16") + spmm(
        simt, *arguments, "--precision", "bf16", "--dense-order", "column"
    )
    assert [(r["status"], r["params"].get("dense_order")) for r in results] == [("ok", None), ("ok", "column")]


def test_f16_is_skipped_where_it_cannot_hold_the_values_or_the_workload(simt, write_matrix):
    matrix = write_matrix("large-values", [30], scale=1e6)
    arguments = ["--workload", "spmm,spmv", "--schedule", "vector", "--columns", 6, "--precision", "f16", *SMALL]
    results = simt.results("sweep", matrix, *arguments)
    assert sorted(r["reason"] for r in results) == ["its values would overflow f16", "only spmm takes f16 and bf16"]


def test_the_check_catches_one_dropped_entry(simt, write_matrix, faulty_schedule):
    matrix = write_matrix("long", [9000, 0, 5])
    (result,) = spmm(simt, matrix, "--schedule", faulty_schedule("DROPS_AN_ENTRY"), "--columns", 3, *SMALL, code=1)
    assert result["status"] == "wrong" and "exact check: element 0" in result["reason"]
