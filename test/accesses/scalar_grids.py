#!/usr/bin/env python3
"""Grids of scalars, whose iterations threads share. Run with --help."""

import itertools
import pathlib

import numpy as np
from harness import Case, main, poison

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
COUNT = 2048 + 77  # One whole tile of iterations, and a ragged one.


def integers(rng, *shape, low=-9, high=10):
    return rng.integers(low, high, shape).astype("i4")


def copy(dtype, *shape, view=np.asarray):
    def make(rng):
        x = integers(rng, *shape).astype(dtype)
        return dict(x=x, y=poison(view(x).shape, dtype)), dict(y=view(x))

    return make


def stepped(rng):
    x, scales, bias = integers(rng, 3, 11, 50), integers(rng, 3), integers(rng, 50)
    y = poison(x.shape, "i4")
    wanted = np.where(np.arange(50) % 3 == 1, x * scales[:, None, None] + bias, y)
    return dict(x=x, scales=scales, bias=bias, y=y), dict(y=wanted)


def lookup(low):
    def make(rng):
        x, table = integers(rng, COUNT, low=low), integers(rng, 10)
        fallback = integers(rng, int(low < 0))  # Empty, if nothing may read it.
        y = np.where(x < 0, fallback.sum(), table[x])
        return dict(x=x, table=table, fallback=fallback, y=poison(COUNT, "i4")), dict(y=y)

    return make


def read_back(rng):
    x = integers(rng, COUNT)
    y = x[::-1] + np.arange(COUNT)
    return dict(x=x, y=poison(COUNT, "i4")), dict(x=y[::-1], y=y)


def histogram(rng):
    x = integers(rng, COUNT, low=0)
    outputs = dict(counts=np.zeros(10, "i4"), total=np.zeros((), "i4"), tickets=poison(COUNT, "i4"))
    return dict(x=x, **outputs), dict(counts=np.bincount(x), total=COUNT, tickets=None)


def matmul(rng):
    a, b = integers(rng, 5, 7), integers(rng, 7, 70)
    return dict(a=a, b=b, c=poison((5, 70), "i4")), dict(c=a @ b)


def segments(rng):
    x, starts = integers(rng, 40), integers(rng, 101, low=0, high=41)
    y = [x[low:high:2].sum() for low, high in itertools.pairwise(starts)]
    return dict(x=x, starts=starts, y=poison(100, "i4")), dict(y=y)


def depths(rng):
    parents, y = rng.integers(-1, np.arange(100)).astype("i4"), []
    for parent in parents:
        y.append(0 if parent < 0 else y[parent] + 1)
    return dict(parents=parents, y=poison(100, "i4")), dict(y=y)


def case(kernel, make, suffix="", **defines):
    return Case(kernel + suffix, SOURCE, kernel, make, defines, tolerance=0, alone=True)


CASES = [
    case("copy", copy("f4", COUNT)),
    case("copy", copy("f4", 0), "_empty"),
    case("copy", copy("f2", COUNT), "_unaligned", T="f16", ALIGN=2),
    case("copy_matrix", copy("f2", 11, 264), T="f16"),
    case("copy_matrix", copy("f4", 11, 261), "_unaligned", ALIGN=4),
    case("copy_flat", copy("f4", 11, 260)),
    case("transpose", copy("f4", 68, 36, view=np.transpose)),
    case("stepped", stepped),
    case("lookup", lookup(-9)),
    case("lookup", lookup(0), "_all_valid"),
    case("read_back", read_back),
    case("histogram", histogram),
    case("matmul", matmul),
    case("segments", segments),
    case("depths", depths),
]

if __name__ == "__main__":
    main(CASES)
