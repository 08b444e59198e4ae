#!/usr/bin/env python3
"""Times whole compilations by tilec and by Triton, each with a cold cache. It needs no GPU.

Run it with a Python that has Triton, and with tilec and ptxas on PATH.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 5
DEFINES = {
    "matmul": ["-DBM=128", "-DBN=128", "-DBK=64"],
    "attention": ["-DBM=128", "-DBN=64", "-DD=128"],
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


def one_round(kernel: str, target: str) -> tuple[float, float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        source, output = str(HERE.parent / "examples" / f"{kernel}.mlir"), f"{folder}/kernel.out"
        ours = [["tilec", source, "-t", target, *DEFINES[kernel], "-o", output]]
        if target.startswith("sm_"):
            ours.append(["ptxas", "-arch", target, output, "-o", f"{folder}/kernel.cubin"])
        theirs = [[sys.executable, str(HERE / "triton_compile.py"), kernel, target]]
        return *measure(ours, folder), *measure(theirs, folder)


def main() -> None:
    print("| Kernel | Target | tilec | Triton | Times as fast |\n|---|---|---|---|---|")
    for kernel in DEFINES:
        for target in "gfx942", "sm_90a":
            rounds = [one_round(kernel, target) for _ in range(ROUNDS)]
            ours, our_peak, theirs, their_peak = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"| {kernel} | `{target}` | {ours:.2f} s, {our_peak:.0f} MiB"
                f" | {theirs:.2f} s, {their_peak:.0f} MiB | **{theirs / ours:.1f}** |"
            )


if __name__ == "__main__":
    main()
