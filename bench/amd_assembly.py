"""Finds the main loop in the assembly of an AMD kernel."""

import re
from dataclasses import dataclass


@dataclass
class Loop:
    lines: list[str]
    registers: int
    scratch: int

    @property
    def products(self) -> int:
        return sum("v_mfma" in line for line in self.lines)

    @property
    def others(self) -> int:
        return len(self.lines) - self.products

    def __str__(self) -> str:
        return f"{self.others} (+{self.products}), {self.registers}, {self.scratch}"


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
    notes = dict(re.findall(r"(\.\w+): +(\d+)", assembly))
    return Loop(body, int(notes[".vgpr_count"]), int(notes[".private_segment_fixed_size"]))
