#!/usr/bin/python3
"""Loads straight to LDS, and groups of waves that take turns. Takes conform.py's options."""

import numpy as np
from amd import HERE
from answers import attention, whole
from harness import Case, main, poison, to_f64
from workspace import EXAMPLES

SOURCE = HERE / "copies.mlir"
TYPES = dict(i8=np.int8, f16=np.float16, f32=np.float32, f64=np.float64)
GROUPS = "warps = 8, groups = 2"


def cropped(x, cut):
    return np.where(np.arange(x.shape[1]) < x.shape[1] - cut, to_f64(x), 0)


def copy(name, rows, columns, kind="f16", cut=0, **defines):
    """The last tiles are ragged both ways."""

    def make(rng):
        x = whole(rng, (3 * rows + 1, (2 * columns + 16) // 16 * 16), TYPES[kind], 100)
        return dict(x=x, y=poison(x.shape, x.dtype), cut=cut), dict(y=cropped(x, cut))

    defines |= dict(BM=rows, BN=columns, T=kind) | (dict(SUM="i32", ZERO=0) if kind == "i8" else {})
    name = f"copy_{name}_{rows}x{columns}_{kind}"
    return Case(name, SOURCE, "copy", make, defines, tolerance=0, alone=True)


def matmul(name, tile, k, stages, cut=0, **defines):
    bm, bn, bk = tile

    def make(rng):
        a, b = (whole(rng, shape, np.float16, 3) for shape in [(bm + 5, k), (k, bn + 8)])
        want = cropped(a, cut) @ cropped(b, cut)
        return dict(a=a, b=b, c=poison(want.shape, np.float32), cut=cut), dict(c=want)

    defines = dict(BM=bm, BN=bn, BK=bk, STAGES=stages, RIGHT_STAGES=stages) | defines
    name = f"matmul_{name}_{bm}x{bn}x{bk}_{k}_by_{stages}"
    return Case(name, SOURCE, "matmul", make, defines, tolerance=0, alone=True)


def flips(*bits):
    return f", swizzle = 128, flips = {list(bits)}"


SHAPES = [(64, 64), (8, 16), (1, 8), (48, 128), (16, 96), (40, 48), (5, 24), (128, 256)]
CASES = [
    *(copy("shape", *shape) for shape in SHAPES),
    *(copy("type", 32, 64, kind) for kind in TYPES),
    *(copy(f"cut_{cut}", 64, 64, cut=cut) for cut in (1, 2, 7)),
    *(copy(f"warps_{warps}", 48, 64, WARPS=warps) for warps in (1, 3, 6, 16)),
    *(copy(f"align_{align}", 32, 64, cut=1, ALIGN=align) for align in (4, 8)),
    *(copy(f"swizzle_{n}", 64, 64, SWIZZLE=f", swizzle = {n}") for n in (0, 32, 64)),
    # These flips follow the bits that number waves and registers too.
    *(
        copy(f"flips_{n}", 128, 64, cut=3, ALIGN=n, SWIZZLE=flips(16, 160, 64, 240, 32, 128, 80))
        for n in (4, 16)
    ),
    # Loops that are shorter than their pipeline, as long, and longer.
    *(matmul("depth", (64, 64, 32), k, stages) for stages in (1, 2, 3, 5) for k in (8, 96, 264)),
    *(matmul("cut", (64, 64, 64), 328, stages, cut=3) for stages in (2, 4)),
    matmul("few_rows", (4, 64, 64), 328, 4),
    matmul("small", (16, 16, 16), 104, 4),
    matmul("uneven", (64, 64, 64), 456, 4, RIGHT_STAGES=2),
    matmul("mixed", (64, 64, 64), 456, 3, RIGHT="shared", RIGHT_STAGES=2),
    *(matmul("groups", (128, 64, 32), k, n, ROLE=GROUPS) for n in (1, 2, 3, 4) for k in (8, 264)),
    matmul("groups_cut", (128, 128, 64), 328, 3, cut=5, ROLE=GROUPS),
    matmul("groups_mixed", (128, 64, 64), 328, 3, ROLE=GROUPS, RIGHT="shared", RIGHT_STAGES=2),
    *(
        Case(
            f"groups_attention_{causal}",
            EXAMPLES / "attention.mlir",
            "attention",
            attention(300, 300, causal),
            dict(BM=512, BN=32, CAUSAL=str(causal).lower()),
        )
        for causal in (False, True)
    ),
]

if __name__ == "__main__":
    main(CASES)
