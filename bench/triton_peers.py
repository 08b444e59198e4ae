"""Triton's entrants. Every configuration runs in the race, and the fastest counts as tuned."""

from functools import partial

import torch
import triton
import triton.language as tl
from timing import Entrant

# BM, BN, BK, stages, warps.
MATMUL_CONFIGURATIONS = [
    (128, 256, 64, 3, 8),
    (128, 256, 64, 4, 8),
    (256, 128, 64, 4, 8),
    (128, 128, 64, 4, 4),
    (128, 128, 64, 4, 8),
    (64, 128, 64, 4, 4),
]
ROW_WARPS = [4, 8, 16]


@triton.jit
def matmul_kernel(
    a,
    b,
    c,
    m,
    n_eighth,
    k_eighth,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    WHOLE_K: tl.constexpr,
):
    # This tells Triton that rows are aligned to 16 bytes, as tile.align tells tilec.
    n, k = 8 * n_eighth, 8 * k_eighth

    # Blocks go down bands of eight tile rows, so that those running together share operands in L2.
    band_blocks = 8 * tl.cdiv(n, BN)
    band, place = tl.program_id(0) // band_blocks, tl.program_id(0) % band_blocks
    height = tl.minimum(tl.cdiv(m, BM) - 8 * band, 8)
    rows = (8 * band + place % height) * BM + tl.arange(0, BM)
    columns = place // height * BN + tl.arange(0, BN)
    depths = tl.arange(0, BK)

    # Rows and columns past the end wrap round, so that only the store needs a mask for them.
    left = a + (rows % m)[:, None] * k + depths[None, :]
    right = b + depths[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((BM, BN), dtype=tl.float32)
    for done in range(0, k, BK):
        if WHOLE_K:
            x = tl.load(left)
            y = tl.load(right)
        else:
            x = tl.load(left, mask=depths[None, :] < k - done, other=0.0)
            y = tl.load(right, mask=depths[:, None] < k - done, other=0.0)
        total = tl.dot(x, y, total)
        left += BK
        right += BK * n
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16), mask=inside)


@triton.jit
def softmax_kernel(x, y, N: tl.constexpr):
    places = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + places).to(tl.float32)
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + places, (powers / tl.sum(powers, 0)).to(tl.float16))


@triton.jit
def rmsnorm_kernel(x, gain, y, eps, N: tl.constexpr):
    places = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + places).to(tl.float32)
    gains = tl.load(gain + tl.arange(0, N)).to(tl.float32)
    inverse = tl.rsqrt(tl.sum(row * row, 0) / N + eps)
    tl.store(y + places, (row * inverse * gains).to(tl.float16))


def launch(kernel: triton.JITFunction, blocks: int, *arguments: object, **options: int) -> None:
    kernel[(blocks,)](*arguments, **options)


def matmul(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> list[Entrant]:
    (m, k), n = a.shape, b.shape[1]
    entrants = []
    for bm, bn, bk, stages, warps in MATMUL_CONFIGURATIONS:
        blocks = triton.cdiv(m, bm) * triton.cdiv(n, bn)
        arguments = (a, b, c, m, n // 8, k // 8, bm, bn, bk, k % bk == 0)
        run = partial(launch, matmul_kernel, blocks, *arguments, num_stages=stages, num_warps=warps)
        entrants.append(Entrant("Triton", f"{bm}x{bn}x{bk}, {stages} stages, {warps} warps", run))
    return entrants


def by_rows(kernel: triton.JITFunction, x: torch.Tensor, *others: object) -> list[Entrant]:
    rows, columns = x.shape
    run = partial(launch, kernel, rows, x, *others, columns)
    return [
        Entrant("Triton", f"{warps} warps", partial(run, num_warps=warps)) for warps in ROW_WARPS
    ]
