"""Evaluates the metadata's expression trees, as docs/metadata.md defines them."""

import operator
from collections.abc import Callable
from typing import Any

Json = Any

# The operators on integers. The kernels raced here only compare their floats.
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": lambda a, b: truncated_quotient(a, b),
    "rem": lambda a, b: a - b * truncated_quotient(a, b),
    "ceil_div": lambda a, b: -(-a // b),
    "floor_div": operator.floordiv,
    "div_unsigned": lambda a, b: unsigned(a) // unsigned(b),
    "rem_unsigned": lambda a, b: unsigned(a) % unsigned(b),
    "min": min,
    "max": max,
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
    "lt_unsigned": lambda a, b: unsigned(a) < unsigned(b),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
    "shift_right_unsigned": lambda a, b: unsigned(a) >> b,
    "sign_extend": lambda a, bits: signed(a, bits),
}


def unsigned(value: int) -> int:
    return value % 2**64


def signed(value: int, bits: int = 64) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def truncated_quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def evaluate(expression: Json, leaf: Callable[[Json], float]) -> Json:
    if isinstance(expression, int):
        return expression
    if expression["op"] == "float":
        return float(expression["value"])
    if "operands" not in expression:
        return leaf(expression)
    op, operands = expression["op"], expression["operands"]
    if op == "select":
        return evaluate(operands[1 if evaluate(operands[0], leaf) else 2], leaf)
    return signed(OPERATORS[op](*(evaluate(operand, leaf) for operand in operands)))
