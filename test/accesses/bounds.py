#!/usr/bin/env python3
"""Views and masks pad and clip where they end, not where their memref does. Run with --help."""

import pathlib

import numpy as np
from harness import Case, main, poison

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
TILE, DEPTH, TILES = 64, 32, 3


def integers(rng, *shape):
    return rng.integers(1, 4, shape).astype("f2")


def box(rows, columns, width):
    """Which elements of a column of tiles lie in the corner of their own."""
    return np.outer(np.arange(TILES * TILE) % TILE < rows, np.arange(width) < columns)


def short_read(rows, columns):
    def make(rng):
        a, w = integers(rng, TILES * TILE, 48), integers(rng, TILE, DEPTH)
        c = (a[:, 8 : 8 + DEPTH] * box(rows, columns, DEPTH)).astype("f8") @ w.T
        return dict(a=a, w=w, c=poison(c.shape, "f4"), rows=rows, columns=columns), dict(c=c)

    return make


def short_write(rows, columns):
    def make(rng):
        a, w = integers(rng, TILES * TILE, DEPTH), integers(rng, TILE, DEPTH)
        c = np.where(box(rows, columns, TILE), a.astype("f8") @ w.T, np.nan)
        return dict(a=a, w=w, c=poison(c.shape, "f4"), rows=rows, columns=columns), dict(c=c)

    return make


def margins(rows, columns):
    def make(rng):
        a, w = integers(rng, rows, DEPTH), integers(rng, TILE, DEPTH)
        inside = np.outer(np.arange(rows) < rows - 69, np.arange(TILE) < columns)
        c = np.where(inside, a.astype("f8") @ w.T, np.nan)
        return dict(a=a, w=w, c=poison(c.shape, "f4"), columns=columns), dict(c=c)

    return make


def paged(*pages):
    def make(rng):
        a, w = integers(rng, 4, TILE, DEPTH), integers(rng, TILE, DEPTH)
        tiles = [a[page] if page < len(a) else 0 * a[0] for page in pages]
        c = np.concatenate(tiles).astype("f8") @ w.T
        return dict(a=a, w=w, c=poison(c.shape, "f4"), pages=np.array(pages)), dict(c=c)

    return make


def bands(count, band):
    """A grid that stops early keeps the order that its source gives it."""
    down, across = 5, 2

    def make(rng):
        a, w = integers(rng, TILE, DEPTH), integers(rng, TILE, DEPTH)
        c = np.full((down, across, TILE, TILE), np.nan)
        for point in range(count):
            number, within = divmod(point, band * across)
            height = min(down - number * band, band)
            c[number * band + point % height, within // height] = a.astype("f8") @ w.T
        c = c.reshape(down, -1, TILE)
        return dict(a=a, w=w, c=poison(c.shape, "f4"), count=count, band=band), dict(c=c)

    return make


def case(kernel, maker, *numbers):
    name = "_".join(map(str, (kernel, *numbers)))
    return Case(name, SOURCE, kernel, maker(*numbers), tolerance=0, alone=True)


CORNERS = [(64, 32), (37, 21), (0, 32), (5, 0)]
EXTREMES = [(2**63 - 1, 2**40), (-(2**63), 32), (9, -1)]
CASES = [
    *(case("short_view", short_read, *corner) for corner in CORNERS),
    *(case("short_mask", short_read, *corner) for corner in CORNERS + EXTREMES),
    *(case("short_select", short_read, *corner) for corner in CORNERS + EXTREMES),
    *(case("some_bands", bands, *grid) for grid in [(10, 3), (7, 3), (10, 2**29), (0, 0)]),
    *(case("short_write", short_write, *corner) for corner in CORNERS),
    *(case("margins", margins, *size) for size in [(64, 5), (69, 5), (150, 21)]),
    case("paged", paged, 3, 0, 2),
    case("padded_pages", paged, 3, 4, 0, 2**40),
]

if __name__ == "__main__":
    main(CASES)
