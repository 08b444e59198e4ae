"""Tries tilec on random tile kernels.

By default every value is a whole number, and the reference is stock MLIR on the CPU. SPIR-V runs
through tilec-run, and other targets through tilec-sim. To use a GPU on a machine that has only
tilec-run and NumPy, --prepare a folder here and --launch it there.

With --real, a device is compared with tilec-sim. That needs no stock MLIR:

    fuzz.py --real -t sm_90a sm_80 -n 1000 -j 16 --keep failures

Floats then have every digit and exponent, with zeros of both signs, subnormals, infinities and
NaNs. Results must agree bit for bit, except that any NaN agrees with any other. The exceptions
are results whose last bits the chip or the order decides. No other value depends on one of these.
Below, M is the total size of a result's n terms, and u is the step from 1 to the next float:

  contractions           2 (n + 1) u M, with f32's or f64's u, or 2^-13 for f8 operands;
                         2 u M more for each contraction that gives f16
  atomic sums            n u M
  sums of products       (n + 2) u M, where the n steps are at most f32's
  `contract` mul + add   2 u M
  erf                    twice the bound in docs/math.md
  `afn` functions        twice the bound that Vulkan sets

Products may also lose a subnormal's worth each. Other sums, math.fma and the other functions
must agree bit for bit. They get bounds like these only where the two sides run different code:
SPIR-V, and --stand-in, are compared with the simulation of sm_80. A run fails if over 15% of
its floats are NaNs.
"""

import argparse
import collections
import concurrent.futures
import functools
import os
import pathlib
import re
import shlex
import shutil
import sys
import tempfile
import time

import agreement
import stock
import trial
from generator import generate
from generator.control import SCHEDULES
from generator.kernel import respelled
from programs import Failure
from shrink import shrink

REFERENCE = "stock MLIR"
PASSED, FAILED, TOO_DEEP = "passed", "failed", "refused a numbered depth"
SPLIT = "split a sum"
# The reasons for which a well-formed kernel's numbered depth cannot be honoured.
REFUSALS = ("bytes of shared memory, and", "stands in a branch with other work")


def against_stock(k, text, arguments, targets, folder, options):
    try:
        wanted = stock.run(respelled(text, k.for_stock), arguments, options.support)
    except Failure as failure:
        (folder / "kernel.mlir").write_text(text)
        return {REFERENCE: str(failure)}
    trial.write(folder, text, arguments, wanted)
    failures = {}
    for target in targets:
        try:
            (trial.compile_for if options.prepare else trial.check)(folder, target, options.flags)
        except Failure as failure:
            failures[target] = str(failure)
    return failures


def failures_of(k, text, arguments, targets, folder, options):
    """What went wrong, by target, and a tally of the real numbers that agreed."""
    failures, tally = {}, agreement.Tally()
    if not options.real:
        return against_stock(k, text, arguments, targets, folder, options), tally
    comparison = agreement.Comparison(folder, k, text, arguments)
    for target in targets:
        try:
            tally += comparison.check(target, options.flags, options.stand_in)
        except Failure as failure:
            failures[target] = str(failure)
    return failures, tally


def symptom(message):
    """What stays the same as a failing kernel shrinks."""
    return "wrong" if " wrong, first at " in message else re.sub(r"\d+", "", message)[:70]


def keep(seed, k, folder, failures, options):
    kept = options.keep / str(seed)
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(folder, kept)
    command = [sys.argv[0], f"--seed={seed}", "--count=1", f"--flags={shlex.join(options.flags)}"]
    command += [f"--schedules={options.schedules}"] if options.schedules else []
    command += ["--warps", str(k.warps)] if options.warps else []
    command += ["--real"] * options.real + ["--stand-in"] * options.stand_in
    command += ["--long-sums"] * options.long_sums + ["--narrow"] * options.narrow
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
        found = failures_of(k, text, arguments, targets, kept / "small", options)[0].get(target, "")
        (kept / "small" / "failure.txt").write_text(f"{target}: {found}\n")
        return symptom(found) == symptom(message)

    fails(*shrink(k, fails))


def try_seed(options, seed):
    k = generate(seed, options.schedules, options.real, options.long_sums, options.narrow)
    if options.warps:
        k.warps = options.warps[seed % len(options.warps)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.prepare / str(seed) if options.prepare else pathlib.Path(scratch)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        failures, tally = failures_of(k, k.text(), k.arguments, options.targets, folder, options)
        if REFERENCE in failures:
            outcomes = [FAILED] * len(options.targets)
        else:
            outcomes = [PASSED] * (len(options.targets) - len(failures))
            for target, message in list(failures.items()):
                too_deep = k.has_numbered_depth and any(text in message for text in REFUSALS)
                outcomes.append(TOO_DEEP if too_deep else FAILED)
                if too_deep:
                    del failures[target]
        outcomes += [SPLIT] * trial.entries_taken(folder).count("kernel_split")
        for target, message in failures.items():
            print(f"FAIL seed {seed} on {target}: {message}", flush=True)
        if failures and options.keep:
            keep(seed, k, folder, failures, options)
    return outcomes, tally


def launch(metadata):
    try:
        trial.launch(metadata.parent, metadata.stem)
    except Failure as failure:
        print(f"FAIL seed {metadata.parent.name} on {metadata.stem}: {failure}", flush=True)
        return FAILED
    return PASSED


def launch_folder(targets, folder):
    paths = [folder / f"{target}.json" for target in targets]
    return [launch(path) for path in paths if path.exists()], agreement.Tally()


def parse_options():
    def path(text):
        return pathlib.Path(text).absolute()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, help="that of the first kernel; the others' follow it")
    add("-n", "--count", type=int, default=100, help="kernels to try")
    add("-t", "--targets", nargs="+", default=["vulkan1.2", "sm_80", "sm_90a", "gfx942"])
    add("-j", "--jobs", type=int, default=1, help="kernels to try at once")
    add("--flags", type=shlex.split, default=[], help="for tilec and tilec-sim, as one word")
    add("--schedules", choices=SCHEDULES, help="write tile.stage, with a loop's reads so placed")
    add(
        "--narrow",
        action="store_true",
        help="use f4, every f8, block scales and tf32, on whole numbers",
    )
    add("--long-sums", action="store_true", help="start each kernel with a sum that may be split")
    add("--warps", type=int, nargs="+", help="the kernels take these as tile.warps, in turn")
    add("--keep", type=path, metavar="FOLDER", help="keeps each failure, with its commands")
    add("--shrink", action="store_true", help="also keep each failure cut down, in small/")
    add("--stand-in", action="store_true", help="with --real: tilec-sim stands in for each GPU")
    modes = parser.add_mutually_exclusive_group().add_argument
    modes("--real", action="store_true", help="compare a device with tilec-sim, on real numbers")
    modes("--prepare", type=path, metavar="FOLDER", help="only write objects, inputs and outputs")
    modes("--launch", type=path, metavar="FOLDER", help="run what --prepare wrote for the targets")
    options = parser.parse_args()
    if options.shrink and not options.keep:
        parser.error("--shrink needs --keep")
    if options.stand_in and not options.real:
        parser.error("--stand-in needs --real")
    stock.harness.skip_without_opencl(options.targets)
    return options


def main():
    options, began = parse_options(), time.monotonic()
    # Each launch is a process with a new kernel. This spares it the cache's lock, and idle queues.
    os.environ.update(CUDA_CACHE_DISABLE="1", CUDA_DEVICE_MAX_CONNECTIONS="1")
    with (
        tempfile.TemporaryDirectory() as scratch,
        concurrent.futures.ProcessPoolExecutor(options.jobs) as pool,
    ):
        if options.launch:
            work = functools.partial(launch_folder, options.targets)
            items = sorted(path.parent for path in options.launch.glob("*/trial.json"))
        else:
            options.support = None if options.real else stock.build_support(pathlib.Path(scratch))
            work = functools.partial(try_seed, options)
            items = range(options.seed, options.seed + options.count)
        results = list(pool.map(work, items))
    counts = collections.Counter(o for outcomes, _ in results for o in outcomes)
    tally = sum((one for _, one in results), agreement.Tally())
    shown = [PASSED, FAILED, TOO_DEEP] + [SPLIT] * bool(counts[SPLIT])
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in shown)
    print(f"{len(items)} kernels in {time.monotonic() - began:.0f} s; of their runs, {summary}")
    if options.real:
        print(tally)
    if tally.is_mostly_nans:
        print("FAIL: too many of the floats were NaNs; try more kernels")
    misses = options.long_sums and not options.prepare and not counts[SPLIT]
    if misses:
        print("FAIL: no sum was split; the simulator needs sm_90a and --flags=--processors=132")
    sys.exit(1 if counts[FAILED] or not counts[PASSED] or tally.is_mostly_nans or misses else 0)


if __name__ == "__main__":
    main()
