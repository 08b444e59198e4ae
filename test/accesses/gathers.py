#!/usr/bin/env python3
"""Operands that are gathered by a table, by arithmetic, and from pages. Run with --help."""

import pathlib

import numpy as np
from harness import Case, main, poison

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
ROWS, COLUMNS, DEPTH = 300, 72, 32


def integers(rng, *shape):
    return rng.integers(-2, 3, shape).astype("f2")


def product(rng, left, **arguments):
    w = integers(rng, COLUMNS, -(-left.shape[1] // 8) * 8)
    c = left.astype("f8") @ w[:, : left.shape[1]].T
    return arguments | dict(w=w, c=poison(c.shape, "f4")), dict(c=c)


def listed(k, pitch, **_):
    """Whatever the kernel must not read is NaN."""

    def make(rng):
        a = np.full((40, pitch), np.nan, "f2")
        a[:, :k] = integers(rng, 40, k)
        rows = rng.integers(-8, 40, ROWS)
        left = np.where(rows[:, None] < 0, 0, a[rows, :k])
        return product(rng, left, a=a.ravel(), table=rows * pitch, k=k)

    return make


def windows(**_):
    def make(rng):
        a = integers(rng, ROWS // 7, 7, DEPTH)
        padded = np.pad(a, [(0, 0), (1, 1), (0, 0)])
        left = np.concatenate([padded[:, tap : tap + 7] for tap in range(3)], 2)
        return product(rng, left.reshape(-1, 3 * DEPTH), a=a.ravel())

    return make


def pages(height, k, BM=64, PAD=0.0, **_):
    def make(rng):
        a, table = integers(rng, 6, height, k), rng.integers(0, 6, (5, 2))
        whole = np.pad(a, [(0, 0), (0, BM // 2 - height), (0, 0)], constant_values=PAD)
        return product(rng, whole[table].reshape(-1, k), a=a, table=table)

    return make


def case(maker, *sizes, **defines):
    name = "_".join(map(str, (maker.__name__, *sizes, *defines.values())))
    make = maker(*sizes, **defines)
    return Case(name, SOURCE, maker.__name__, make, defines, tolerance=0, alone=True)


TILES = [dict(BM=128), dict(BM=128, BN=256), dict(BM=32)]
CASES = [
    # Whole runs; a last run that is cut; rows that start anywhere; a single trip, and none.
    *(case(listed, *sizes) for sizes in [(256, 264), (75, 80), (96, 99), (8, 8), (0, 8)]),
    *(case(listed, 75, 82, **tile) for tile in [*TILES, dict(BM=192), dict(BK=48)]),
    *(case(windows, **tile) for tile in [{}, *TILES]),
    *(case(pages, *sizes) for sizes in [(32, 224), (19, 72)]),
    case(pages, 64, 96, BM=128),
    case(pages, 19, 64, PAD=1.0),
]

if __name__ == "__main__":
    main(CASES)
