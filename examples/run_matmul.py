"""Runs a compiled matmul.mlir on random matrices, and compares the product with NumPy's.

Usage: run_matmul.py METADATA, with tilec-run on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def main(metadata: Path) -> None:
    random = np.random.default_rng(0)
    a = random.standard_normal((200, 312)).astype(np.float16)
    b = random.standard_normal((312, 136)).astype(np.float16)
    wanted = a.astype(np.float64) @ b.astype(np.float64)
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"a": a, "b": b, "c": np.full(wanted.shape, np.nan, np.float16)}.items():
            np.save(Path(folder, name), array)
        arguments = ["a=a.npy", "b=b.npy", "c=c.npy", "--save", "c=out.npy"]
        subprocess.run(["tilec-run", metadata.resolve(), *arguments], cwd=folder, check=True)
        got = np.load(Path(folder, "out.npy"))
    error = np.abs(got - wanted).max() / np.abs(wanted).max()
    if not error < 2e-3:
        sys.exit(f"The product is wrong: its relative error is {error:.1e}.")
    print(f"The product matches NumPy's, to a relative error of {error:.1e}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
