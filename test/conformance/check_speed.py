#!/usr/bin/env python3
"""Checks that tilec-sim compiles and runs each core_matmul case fast enough for a user's tests."""

import argparse
import pathlib
import resource
import sys
import tempfile

import numpy as np
from conform import CASES
from harness import simulate

# Of processor time, which a busy machine does not stretch as it does the clock's.
MOST_SECONDS = 3


def seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_for(case, target):
    args, _ = case.make(np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as scratch:
        before = seconds_of_children()
        simulate(case, target, args, pathlib.Path(scratch))
        return seconds_of_children() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target")
    target = parser.parse_args().target
    times = {c.name: seconds_for(c, target) for c in CASES if c.name.startswith("core_matmul")}
    for name, seconds in times.items():
        print(f"{name}: {seconds:.2f} s")
    if max(times.values()) >= MOST_SECONDS:
        sys.exit(f"each case must take under {MOST_SECONDS} s")


if __name__ == "__main__":
    main()
