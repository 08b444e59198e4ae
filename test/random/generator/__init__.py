"""Writes a random tile kernel, with its arguments, from a seed.

A kernel is a chain of steps, each of which takes earlier values and offers a new one. Whatever no
step takes is written to memory. Every value is a whole number in a known range, and a step first
fits its operands to a range in which it is defined and its sums are exact in any order. So all
correct compilers give the same results, but for the sign of a zero.
"""

from . import accesses, atomics, control, elementwise, movement, products, reductions
from .kernel import Kernel

MODULES = [accesses, atomics, control, elementwise, movement, products, reductions]


def generate(seed, schedules=None):
    """`schedules` is None, or a key of control.SCHEDULES."""
    k = Kernel(seed, {s: w for module in MODULES for s, w in module.STEPS.items()}, schedules)
    with control.grid(k):
        control.run_steps(k, k.between(2, 6))
        control.write_unused(k)
    return k
