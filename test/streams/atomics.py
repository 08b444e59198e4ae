#!/usr/bin/python3
"""Histograms, and atomic sums of 16-bit floats. Takes conform.py's options."""

import pathlib

import numpy as np
from harness import Case, main, to_bf16

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
APART = ", llvm.noalias"
KINDS = dict(addi=np.add, maxs=np.maximum, andi=np.bitwise_and)


def histogram(name, bins, kind="addi", key=np.uint8, element=np.int32, **defines):
    def make(rng):
        keys = rng.integers(0, bins, 7000).astype(key)
        weights, before = (rng.integers(-99, 99, n).astype(element) for n in (7000, bins))
        after = before.copy()
        KINDS[kind].at(after, keys, weights)
        signed = keys.view(f"i{keys.itemsize}")
        return dict(keys=signed, weights=weights, bins=before, share=3072), dict(bins=after)

    widths = dict(KEY=np.dtype(key).itemsize, T=np.dtype(element).itemsize)
    defines |= {name: f"i{8 * size}" for name, size in widths.items()} | dict(KIND=kind)
    return Case(name, SOURCE, "histogram", make, defines, tolerance=0, alone=True)


def add_rows(name, half, unit):
    """Multiples of `unit`, whose sums are exact."""

    def make(rng):
        x, sums = (rng.integers(-8, 9, shape) * unit for shape in [(5, 1512), 1512])
        encode = to_bf16 if half == "bf16" else np.float16
        return dict(x=encode(x), sums=encode(sums)), dict(sums=sums + x.sum(0))

    return Case(name, SOURCE, "add_rows", make, dict(HALF=half), tolerance=0, alone=True)


CASES = [
    histogram("bytes", 256, APART=APART),
    histogram("bytes_that_may_overlap", 256),
    # The keys could reach bins that do not exist, and do not.
    histogram("few_bins", 10, APART=APART),
    histogram("static", 100, key=np.int32, BINS=100, APART=APART),
    histogram("maxima", 200, "maxs", APART=APART),
    histogram("wide", 200, element=np.int64, APART=APART),
    histogram("ands", 256, "andi"),
    histogram("many_bins", 60_000, key=np.uint16),
    add_rows("f16", "f16", 1),
    add_rows("f16_subnormal", "f16", 2.0**-24),
    add_rows("bf16", "bf16", 1),
]

if __name__ == "__main__":
    main(CASES)
