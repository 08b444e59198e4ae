#!/usr/bin/env python3
"""Compares the main loops that tilec and Triton make for AMD's chips. It needs no GPU.

Run it with a Python that has Triton, and with tilec on PATH. It times nothing.
"""

import subprocess
import sys
from pathlib import Path

import triton_compile
from amd_assembly import Loop, main_loop
from compile_time import DEFINES

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def meets_bar(own: Loop, peer: Loop) -> bool:
    """A third fewer other instructions, no more registers, and no scratch memory."""
    return 3 * own.others <= 2 * peer.others and own.registers <= peer.registers and not own.scratch


def ours(kernel: str, target: str, *options: str) -> Loop:
    source, defines = EXAMPLES / f"{kernel}.mlir", DEFINES[kernel]
    command = ["tilec", str(source), "-t", target, *defines, "--emit", "asm", *options]
    return main_loop(subprocess.check_output(command, text=True))


def main() -> None:
    print("| Kernel | Chip | tilec | tilec, not folded | Triton |\n|---|---|---|---|---|")
    behind = []
    for kernel in "matmul", "attention":
        for target in "gfx942", "gfx950":
            folded, plain = (
                ours(kernel, target),
                ours(kernel, target, "--disable-pass=fold-offsets"),
            )
            peer = main_loop(triton_compile.compile_kernel(kernel, target)["amdgcn"])
            print(f"| {kernel} | `{target}` | {folded} | {plain} | {peer} |")
            behind += [] if meets_bar(folded, peer) else [f"{kernel} on {target}"]
    sys.exit(f"the bar is missed in {', '.join(behind)}" if behind else 0)


if __name__ == "__main__":
    main()
