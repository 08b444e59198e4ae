#!/usr/bin/python3
"""The results of kernels in which layouts meet. test_choices.py checks their conversions."""

import numpy as np
from cases import case, harness


def mapping(kernel, shape, dtype, answer, **defines):
    """A kernel that writes answer(x) to y, in f32. Small whole numbers keep all sums exact."""

    def make(rng):
        most = 3 if dtype == np.float16 else 10_000
        x = rng.integers(-most, most, shape).astype(dtype)
        y = np.ascontiguousarray(answer(x.astype(np.float32)))
        return dict(x=x, y=harness.poison(y.shape, y.dtype)), dict(y=y)

    return case(f"{kernel}_{shape[0]}", f"conflicts.{kernel}", make, **defines)


def turned_start(x):
    return (x[:64, :16] @ x[:16, :64]).T + x[:64] @ x[:, :64]


def low_rank_start(x):
    return x[:, :16] @ x[:16, :16] @ x[:16] + x @ x


CASES = [
    mapping("turned_start", (160, 160), np.float16, turned_start),
    mapping("low_rank_start", (128, 128), np.float16, low_rank_start),
    mapping("large_transpose", (256, 256), np.float32, np.transpose),
    mapping("large_transpose", (92, 252), np.float32, np.transpose, ROWS=96),
    mapping("rotate_half", (24, 128), np.float32, lambda x: np.hstack([-x[:, 64:], x[:, :64]])),
]

if __name__ == "__main__":
    harness.main(CASES)
