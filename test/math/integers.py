"""Checks the `math` functions on integers, which are exact."""

import argparse
import itertools
import sys

import numpy as np
from evaluate import evaluate


def power(bits, x, n):
    if n >= 0:
        return pow(x, n, 1 << bits)
    return x ** (n % 2) if abs(x) == 1 else 0


REFERENCES = {
    "absi": lambda bits, x: abs(x),
    "ctlz": lambda bits, x: 0 if x < 0 else bits - x.bit_length(),
    "cttz": lambda bits, x: (x & -x).bit_length() - 1 if x else bits,
    "ctpop": lambda bits, x: (x % (1 << bits)).bit_count(),
    "ipowi": power,
}


def wrapped(bits, numbers):
    return np.array([n % (1 << bits) for n in numbers], f"u{bits // 8}").view(f"i{bits // 8}")


def arguments(name, bits):
    """Every run of ones, its complement, and small numbers."""
    runs = [(1 << high) - (1 << low) for low, high in itertools.combinations(range(bits + 1), 2)]
    numbers = [*range(-128, 128), *runs, *(~run for run in runs)]
    if name != "ipowi":
        return [wrapped(bits, numbers)]
    some = [*range(-5, 9), bits - 1, bits, 1 << bits - 1, (1 << bits - 1) - 1, *runs[:: bits * 2]]
    x, n = (wrapped(bits, column) for column in zip(*itertools.product(some, some), strict=True))
    defined = (x != 0) | (n >= 0)
    return [x[defined], n[defined]]


def is_right(name, bits, target):
    columns = arguments(name, bits)
    body = f"%r = math.{name} {', '.join(f'%x{n}' for n in range(len(columns)))} : TILE"
    got = evaluate(target, body, [f"i{bits}"] * len(columns), columns)
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    want = wrapped(bits, [REFERENCES[name](bits, *row) for row in rows])
    for at in np.flatnonzero(got != want)[:1]:
        print(f"FAIL {name} of i{bits} on {target}: {rows[at]} gives {got[at]}, not {want[at]}")
    return np.array_equal(got, want)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-t", "--targets", nargs="+", default=["vulkan1.2", "sm_80", "gfx942"])
    checks = itertools.product(REFERENCES, [8, 16, 32, 64], parser.parse_args().targets)
    results = [is_right(*check) for check in checks]
    print(f"{sum(results)} passed, {results.count(False)} failed")
    sys.exit(0 if all(results) else 1)
