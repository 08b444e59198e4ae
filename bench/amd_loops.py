#!/usr/bin/env python3
"""Compares the main loops that tilec and Triton make for AMD's chips. It needs no GPU.

Run it with a Python that has Triton, and with tilec on PATH. It times nothing.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import triton_compile
from compile_time import DEFINES

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@dataclass
class Loop:
    others: int
    products: int
    registers: int
    scratch: int

    def __str__(self) -> str:
        return f"{self.others} (+{self.products}), {self.registers}, {self.scratch}"

    def is_within(self, peer: "Loop") -> bool:
        own, its = ((one.others, one.registers, one.scratch) for one in (self, peer))
        return all(x <= y for x, y in zip(own, its, strict=True))


def loops_of(assembly: str) -> list[list[str]]:
    """The instructions of each innermost loop, by the notes that LLVM leaves on its blocks."""
    loops: dict[str, list[str]] = {}
    for block in re.split(r"(?m)^(?=\.LBB|; %bb\.)", assembly):
        inside = re.search(r"^\.L(BB\w+):.*Inner Loop Header|in Loop: Header=(BB\w+)", block)
        if inside:
            lines = re.findall(r"(?m)^\t([a-z].*)", block)
            loops.setdefault(inside[1] or inside[2], []).extend(lines)
    return list(loops.values())


def main_loop(assembly: str) -> Loop:
    """tilec's first loop with products is its steady state. Triton has only one."""
    body = next(loop for loop in loops_of(assembly) if any("v_mfma" in line for line in loop))
    products = sum("v_mfma" in line for line in body)
    notes = dict(re.findall(r"(\.\w+): +(\d+)", assembly))
    registers, scratch = int(notes[".vgpr_count"]), int(notes[".private_segment_fixed_size"])
    return Loop(len(body) - products, products, registers, scratch)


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
            behind += [] if folded.is_within(peer) else [f"{kernel} on {target}"]
    sys.exit(f"Triton is ahead in {', '.join(behind)}" if behind else 0)


if __name__ == "__main__":
    main()
