#!/usr/bin/env python3
"""One product in many spellings. Run with --help."""

import pathlib
import re

import numpy as np
from harness import Case, main, poison

SOURCE = pathlib.Path(__file__).with_suffix(".mlir")
KERNELS = re.findall(r"func\.func @(\w+)", SOURCE.read_text())
# The left operand as these kernels take it.
LEFT_FORMS = dict(
    unit_dimension=lambda a: np.stack([a * np.nan, a], 1),
    collapsed=lambda a: a.reshape(2, -1, a.shape[1]),
)


def product(kernel):
    m, n, k = (128, 32, 48) if kernel == "whole_views" else (136, 40, 72)
    batch = (2,) if kernel.startswith("batched") else ()

    def make(rng):
        a, b = (rng.integers(-3, 4, (*batch, rows, k)).astype("f2") for rows in (m, n))
        c = a.astype("f8") @ b.swapaxes(-1, -2)
        return dict(a=LEFT_FORMS.get(kernel, np.asarray)(a), b=b, c=poison(c.shape, "f4")), dict(
            c=c
        )

    return make


CASES = [
    Case(
        kernel, SOURCE, kernel, product(kernel), dict(BM=64, BN=16, BK=16), tolerance=0, alone=True
    )
    for kernel in KERNELS
]

if __name__ == "__main__":
    main(CASES)
