"""Writes a random tile kernel, with its arguments, from a seed.

A kernel is a chain of steps, each of which takes earlier values and offers a new one. Whatever no
step takes is written to memory. Every value is a whole number in a known range, and a step first
fits its operands to a range in which it is defined and its sums are exact in any order. So all
correct compilers give the same results, but for the sign of a zero.

In a real kernel most floats may be anything instead, and rounding.py has further steps for them.
"""

from . import (
    accesses,
    atomics,
    control,
    edges,
    elementwise,
    movement,
    narrow,
    products,
    reductions,
    rounding,
)
from .kernel import Kernel

MODULES = [accesses, atomics, control, edges, elementwise, movement, products, reductions]


def generate(seed, schedules=None, is_real=False, has_long_sum=False, is_narrow=False):
    """`schedules` is None, or a key of control.SCHEDULES."""
    modules = MODULES + [rounding] * is_real + [narrow] * is_narrow
    steps = {s: w for module in modules for s, w in module.STEPS.items()}
    k = Kernel(seed, steps, schedules, is_real)
    with control.grid(k):
        if has_long_sum:
            control.long_sum(k)
        control.run_steps(k, k.between(4, 8) if is_real else k.between(2, 6))
        control.write_unused(k)
    return k
