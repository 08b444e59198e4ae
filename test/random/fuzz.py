"""Compares tilec with stock MLIR on random tile kernels.

SPIR-V runs through tilec-run, and other targets through tilec-sim. To use a GPU on a machine that
has only tilec-run and NumPy, --prepare a folder here and --launch it there.
"""

import argparse
import collections
import concurrent.futures
import functools
import pathlib
import re
import shlex
import shutil
import sys
import tempfile
import time

import stock
import trial
from generator import generate
from generator.control import SCHEDULES
from programs import Failure
from shrink import shrink

REFERENCE = "stock MLIR"
PASSED, FAILED, TOO_DEEP = "passed", "failed", "refused a numbered depth"
# The reasons for which a well-formed kernel's numbered depth cannot be honoured.
REFUSALS = ("bytes of shared memory, and", "stands in a branch with other work")


def failures_of(text, arguments, targets, folder, options):
    """What went wrong, by target."""
    try:
        trial.write(folder, text, arguments, stock.run(text, arguments, options.support))
    except Failure as failure:
        (folder / "kernel.mlir").write_text(text)
        return {REFERENCE: str(failure)}
    failures = {}
    for target in targets:
        try:
            (trial.compile_for if options.prepare else trial.check)(folder, target, options.flags)
        except Failure as failure:
            failures[target] = str(failure)
    return failures


def symptom(message):
    """What stays the same as a failing kernel shrinks."""
    return "wrong" if " wrong, first at " in message else re.sub(r"\d+", "", message)[:70]


def keep(seed, k, folder, failures, options):
    kept = options.keep / str(seed)
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(folder, kept)
    command = [sys.argv[0], f"--seed={seed}", "--count=1", f"--flags={shlex.join(options.flags)}"]
    command += [f"--schedules={options.schedules}"] if options.schedules else []
    command += ["--targets", *options.targets]
    report = "".join(f"{target}: {message}\n" for target, message in failures.items())
    (kept / "failure.txt").write_text(f"{shlex.join(command)}\n{report}")
    if not options.shrink:
        return
    target, message = next(iter(failures.items()))

    def fails(text, arguments):
        shutil.rmtree(kept / "small", ignore_errors=True)
        (kept / "small").mkdir()
        targets = [] if target == REFERENCE else [target]
        found = failures_of(text, arguments, targets, kept / "small", options).get(target, "")
        (kept / "small" / "failure.txt").write_text(f"{target}: {found}\n")
        return symptom(found) == symptom(message)

    fails(*shrink(k, fails))


def try_seed(options, seed):
    k = generate(seed, options.schedules)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.prepare / str(seed) if options.prepare else pathlib.Path(scratch)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        failures = failures_of(k.text(), k.arguments, options.targets, folder, options)
        if REFERENCE in failures:
            outcomes = [FAILED] * len(options.targets)
        else:
            outcomes = [PASSED] * (len(options.targets) - len(failures))
            for target, message in list(failures.items()):
                too_deep = k.has_numbered_depth and any(text in message for text in REFUSALS)
                outcomes.append(TOO_DEEP if too_deep else FAILED)
                if too_deep:
                    del failures[target]
        for target, message in failures.items():
            print(f"FAIL seed {seed} on {target}: {message}", flush=True)
        if failures and options.keep:
            keep(seed, k, folder, failures, options)
    return outcomes


def launch(metadata):
    try:
        trial.launch(metadata.parent, metadata.stem)
    except Failure as failure:
        print(f"FAIL seed {metadata.parent.name} on {metadata.stem}: {failure}", flush=True)
        return FAILED
    return PASSED


def launch_folder(targets, folder):
    paths = [folder / f"{target}.json" for target in targets]
    return [launch(path) for path in paths if path.exists()]


def parse_options():
    def path(text):
        return pathlib.Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first kernel; the others' follow it")
    add("-n", "--count", type=int, default=100, help="kernels to try")
    add("-t", "--targets", nargs="+", default=["vulkan1.2", "sm_80", "sm_90a", "gfx942"])
    add("-j", "--jobs", type=int, default=1, help="kernels to try at once")
    add("--flags", type=shlex.split, default=[], help="for tilec and tilec-sim, as one word")
    add("--schedules", choices=SCHEDULES, help="write tile.stage, with a loop's reads so placed")
    add("--keep", type=path, metavar="FOLDER", help="keeps each failure, with its commands")
    add("--shrink", action="store_true", help="also keep each failure cut down, in small/")
    modes = parser.add_mutually_exclusive_group().add_argument
    modes("--prepare", type=path, metavar="FOLDER", help="only write objects, inputs and outputs")
    modes("--launch", type=path, metavar="FOLDER", help="run what --prepare wrote for the targets")
    options = parser.parse_args()
    if options.shrink and not options.keep:
        parser.error("--shrink needs --keep")
    stock.harness.skip_without_opencl(options.targets)
    return options


def main():
    options, began = parse_options(), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as scratch,
        concurrent.futures.ProcessPoolExecutor(options.jobs) as pool,
    ):
        if options.launch:
            work = functools.partial(launch_folder, options.targets)
            items = sorted(path.parent for path in options.launch.glob("*/trial.json"))
        else:
            options.support = stock.build_support(pathlib.Path(scratch))
            work = functools.partial(try_seed, options)
            items = range(options.seed, options.seed + options.count)
        counts = collections.Counter(o for outcomes in pool.map(work, items) for o in outcomes)
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in (PASSED, FAILED, TOO_DEEP))
    print(f"{len(items)} kernels in {time.monotonic() - began:.0f} s; of their runs, {summary}")
    sys.exit(1 if counts[FAILED] or not counts[PASSED] else 0)


if __name__ == "__main__":
    main()
