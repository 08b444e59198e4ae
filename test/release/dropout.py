"""Arguments for sources/dropout.mlir, and its result."""

import numpy as np

SCALARS = dict(seed=12345, threshold=30000, epoch=7)
OPTIONS = [f"{name}={value}" for name, value in SCALARS.items()]
X = np.arange(1, 701, dtype=np.float32)


def result():
    places = np.arange(len(X), dtype=np.uint32) + (SCALARS["seed"] ^ SCALARS["epoch"] << 20)
    odd = np.uint32(0x45D9F3B)
    once = places.astype(np.uint32) * odd
    noise = (once ^ once >> 16) * odd >> 16
    return np.where(noise >= SCALARS["threshold"], X, 0)
