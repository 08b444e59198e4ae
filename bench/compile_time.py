#!/usr/bin/env python3
"""Times whole compilations by tilec and by its peers, each with a cold cache. It needs no GPU.

Run it with a Python that has Triton, and with tilec, ptxas and iree-compile on PATH.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5
# The tiles that triton_compile.py has.
DEFINES = {
    "matmul": ["-DBM=128", "-DBN=128", "-DBK=64"],
    "attention": ["-DBM=128", "-DBN=64", "-DD=128"],
    "softmax": ["-DBN=1024"],
}


def measure(commands: list[list[str]], folder: str) -> tuple[float, float]:
    """The seconds that the commands take one after another, and the largest one's MiB."""
    began, peak = time.monotonic(), 0
    for command in commands:
        process = os.posix_spawnp(command[0], command, os.environ | {"TRITON_CACHE_DIR": folder})
        _, status, usage = os.wait4(process, 0)
        if status:
            sys.exit(f"{' '.join(command)} failed")
        peak = max(peak, usage.ru_maxrss)
    return time.monotonic() - began, peak / 1024


def one_round(kernel: str, target: str) -> list[tuple[float, float]]:
    """tilec's figures, Triton's and, for softmax, IREE's."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = str(HERE.parent / "examples" / f"{kernel}.mlir"), f"{folder}/kernel.out"
        ours = [["tilec", source, "-t", target, *DEFINES[kernel], "-o", output]]
        if target.startswith("sm_"):
            ours.append(["ptxas", "-arch", target, output, "-o", f"{folder}/kernel.cubin"])
        contenders = [ours, [[sys.executable, str(HERE / "triton_compile.py"), kernel, target]]]
        if kernel == "softmax":
            chip = ["--iree-hal-target-device=hip", f"--iree-rocm-target={target}"]
            source = str(HERE / "iree_softmax.mlir")
            contenders.append([["iree-compile", source, *chip, "-o", output]])
        return [measure(commands, folder) for commands in contenders]


def main() -> None:
    print("| Kernel | Target | tilec | Triton | IREE |\n|---|---|---|---|---|")
    for kernel in DEFINES:
        for target in ["gfx942"] if kernel == "softmax" else ["gfx942", "sm_90a"]:
            rounds = [one_round(kernel, target) for _ in range(ROUNDS)]
            medians = [
                [statistics.median(figures) for figures in zip(*contender, strict=True)]
                for contender in zip(*rounds, strict=True)
            ]
            cells = [f"{seconds:.2f} s, {peak:.0f} MiB" for seconds, peak in medians]
            for number, (seconds, _) in enumerate(medians[1:], 1):
                cells[number] += f" (**{seconds / medians[0][0]:.1f} x**)"
            print(f"| {kernel} | `{target}` | {' | '.join([*cells, ''][:3])} |")


if __name__ == "__main__":
    main()
