#!/usr/bin/python3
"""Scans of many shapes, with any count of warps. Takes conform.py's options."""

import pathlib

import numpy as np
from harness import Case, main, poison

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
TYPES = dict(i8=np.int8, i32=np.int32, i64=np.int64, f16=np.float16, f32=np.float32, f64=np.float64)
KINDS = dict(add=np.add, mul=np.multiply, xor=np.bitwise_xor, minsi=np.minimum, maxnumf=np.fmax)


def scan(shape, dim, element="i32", kind="add", inclusive=True, warps=None):
    dtype = np.dtype(TYPES[element])

    def make(rng):
        # Floats are small whole numbers, so that every order of a sum gives the same.
        most = 2 if dtype.kind == "f" and kind == "add" else 100
        x, first = (rng.integers(-most, most + 1, s).astype(dtype) for s in (shape, shape[1 - dim]))
        x = x | 1 if kind == "mul" else x
        terms = x if inclusive else np.delete(np.insert(x, 0, first, dim), -1, dim)
        want = KINDS[kind].accumulate(terms, dim, dtype)
        outputs = dict(y=poison(shape, dtype), last=poison(first.shape, dtype))
        return dict(x=x, first=first, **outputs), dict(y=want, last=want.take(-1, dim))

    defines = dict(M=shape[0], N=shape[1], DIM=dim, EDGE=shape[1 - dim], T=element, KIND=kind)
    defines |= dict(INCLUSIVE=str(inclusive).lower(), ZERO="0.0" if dtype.kind == "f" else 0)
    defines |= dict(ALIGN=16 if shape[1] * dtype.itemsize % 16 == 0 else dtype.itemsize)
    defines |= dict(HINTS=f"tile.warps = {warps}" if warps else "")
    name = f"{shape[0]}x{shape[1]}_{dim}_{element}_{kind}_{inclusive}_{warps}"
    return Case(name, SOURCE, "scan", make, defines, tolerance=0)


CASES = [
    *(scan((1, n), 1) for n in (1, 5, 32, 100, 1000, 1001, 3072, 8192)),
    *(
        scan(s, d, inclusive=False)
        for s in [(64, 128), (3, 640), (96, 5), (512, 4)]
        for d in (0, 1)
    ),
    *(scan((2, 1536), 1, warps=warps) for warps in (1, 3, 5, 12, 16)),
    *(scan((48, 32), 0, warps=warps) for warps in (3, 6, 7)),
    *(scan((4, 512), 1, element) for element in ("i8", "i64", "f16", "f64")),
    *(scan((1, 2048), 1, kind=kind, inclusive=False) for kind in ("mul", "xor", "minsi")),
    scan((1, 2048), 1, "f32", "maxnumf", inclusive=False),
]

if __name__ == "__main__":
    main(CASES)
