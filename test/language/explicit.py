#!/usr/bin/python3
"""The explicit level, written by hand. A name starts with what its case needs of the chip."""

import numpy as np
from cases import case, harness

TYPES = dict(i8=np.int8, f16=np.float16, f32=np.float32)


def mapping(shape, dtype, answer, **scalars):
    """A kernel that writes answer(x) to y. Small whole numbers keep all sums exact."""

    def make(rng):
        x = rng.integers(-100, 100, shape).astype(dtype)
        y = answer(x)
        return dict(x=x, y=harness.poison(y.shape, y.dtype), **scalars), dict(y=y)

    return make


def overlaid(x, row, column, piece):
    y = x.copy()
    y[row : row + piece.shape[0], column : column + piece.shape[1]] = piece
    return y


def swapped(x, trips):
    return swapped(np.roll(x.T, 32, axis=0), trips - 1) if trips else x


def views(kind):
    def view(name, kernel, answer, **scalars):
        make = mapping((64, 64), TYPES[kind], answer, **scalars)
        return case(f"any_{name}_{kind}", f"views.{kernel}", make, T=kind)

    anywhere = mapping((64, 64), TYPES[kind], lambda x: x[7:23, 29:53], row=7, column=29)
    return [
        case(f"any_anywhere_{kind}", "anywhere", anywhere, T=kind),
        view("move", "move_part", lambda x: overlaid(x, 16, 32, x[48:, 32:]), row=1, column=1),
        view("turn", "turn_part", lambda x: overlaid(x, 0, 16, x[48:, 32:].T), row=16),
        view("swap", "swap", lambda x: swapped(x, 3), trips=3),
        view("choose", "choose", lambda x: x[32:48, 32:].T, low=0),
    ]


def copy(needs, engine, rows, columns, row, column):
    def answer(x):
        return overlaid(x, row, column, x[:rows, :columns])

    make = mapping((64, 128), np.float16, answer, row=row // rows, column=column // columns)
    return case(f"{needs}_copy_{rows}x{columns}", "copies", make, ENGINE=engine, R=rows, C=columns)


def product(kernel, k, row, depth):
    def answer(x):
        x = x[:, depth : depth + k].astype(np.float32)
        return x[row : row + 64] @ x[64:].T

    make = mapping((128, 128), np.float16, answer, row=row // 64, depth=depth // k)
    return case(f"hopper_product_{kernel}_{k}", f"products.{kernel}", make, K=k)


def matmul(rng):
    a, b = (rng.integers(-3, 4, (rows, 200)).astype(np.float16) for rows in (70, 136))
    c = a.astype(np.float64) @ b.T
    return dict(a=a, b=b, c=harness.poison(c.shape, np.float16)), dict(c=c)


PINS = mapping((8, 8), np.float32, lambda x: 4 * x, trips=3)
PANELS = [(16, 32, 48, 96), (8, 16, 24, 80), (32, 64, 32, 64)]
PARTS = [*PANELS, (4, 64, 12, 64), (16, 8, 16, 40)]
DEPTHS = [(16, 0, 80), (32, 64, 96), (64, 0, 64)]
CASES = [
    *(one for kind in TYPES for one in views(kind)),
    case(
        "any_odd_views",
        "odd_views",
        mapping((24, 96), np.float32, lambda x: x[16:21, 64:88].T, column=2),
    ),
    case("lanes32_pins", "pins", PINS),
    case("lanes64_pins", "pins", PINS, MORE=", [0, 0]"),
    *(copy("ampere", "threads", *part) for part in PARTS),
    *(copy("hopper", "tensor", *part) for part in PANELS),
    *(product(kernel, *depth) for kernel in ("rows", "columns") for depth in DEPTHS),
    case("ampere_example", "matmul_explicit", matmul),
    case("hopper_example", "matmul_explicit", matmul, ENGINE="tensor"),
]

if __name__ == "__main__":
    harness.main(CASES)
