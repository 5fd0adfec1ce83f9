"""A Triton kernel to capture, tune and rebuild: the softmax of rows that are too long for a block's registers."""

import hashlib

import torch
import triton
import triton.language as tl

ROWS, COLUMNS, LAUNCHES = 1056, 32768, 20


@triton.jit  # type: ignore[untyped-decorator]
def softmax(scores: torch.Tensor, shares: torch.Tensor, columns: tl.constexpr) -> None:
    places = tl.program_id(0) * columns + tl.arange(0, columns)
    row = tl.load(scores + places)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(shares + places, weights / tl.sum(weights, axis=0))


def main() -> None:
    torch.manual_seed(1)
    scores = torch.randn(ROWS, COLUMNS, device="cuda")
    shares = torch.empty_like(scores)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for launch in range(LAUNCHES + 3):
        softmax[(ROWS,)](scores, shares, COLUMNS, num_warps=4)
        (start if launch < 3 else end).record()
    print("checksum", hashlib.sha1(shares.cpu().numpy().data).hexdigest()[:16])
    print(f"{1000 * start.elapsed_time(end) / LAUNCHES:.1f} us a launch")


if __name__ == "__main__":
    main()
