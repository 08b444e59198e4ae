#!/usr/bin/env python3
"""Runs a suite's linked code objects on tinygrad's emulator of AMD GPUs. See docs/amd.md."""

import argparse
import collections
import json
import multiprocessing
import os
import pathlib
import re
import runpy
import signal
import sys
import tempfile
import textwrap
from unittest import mock

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / folder) for folder in ("test", "test/conformance", "examples")]

import harness  # noqa: E402
from code_object import CannotRun, CodeObject  # noqa: E402
from device_memory import Memory  # noqa: E402
from dispatches import dispatches_of  # noqa: E402
from emulator import EMULATED, IGNORED, STAND_IN, Emulator  # noqa: E402

PASSED, FAILED, NOT_RUN = "passed", "failed", "could not run"
HEADINGS = {
    EMULATED: "Run by tinygrad",
    STAND_IN: "Run by stand-ins",
    IGNORED: "Without effect here",
}


def in_child(work, seconds):
    """What work() returns. It runs in another process, since a stray address would end this one."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def report():
        try:
            sender.send(work())
        except (harness.Failure, CannotRun) as problem:
            sender.send(problem)

    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    sender.close()
    try:
        if not receiver.poll(seconds):
            raise harness.Failure(f"the launch did not end within {seconds} seconds")
        result = receiver.recv()
    except EOFError:
        child.join()
        status = child.exitcode
        reason = signal.strsignal(-status) if status < 0 else f"status {status}"
        raise harness.Failure(f"the emulator stopped: {reason}") from None
    finally:
        child.kill()
        child.join()
    if isinstance(result, Exception):
        raise result
    return result


class Session:
    """Checks cases on one chip, and keeps count."""

    def __init__(self, options):
        self.options, self.emulator = options, Emulator(options.tinygrad, options.target)
        self.outcomes, self.obstacles = collections.Counter(), collections.Counter()
        self.covered = collections.defaultdict(set)  # the names of instructions, by how they ran
        self.reached = set()  # the same for the current case, as pairs

    def run_object(self, case, folder, args, scratch):
        """Takes the place of the harness's function of this name."""
        metadata = json.loads((folder / f"{case.name}.json").read_text())
        code, memory = CodeObject(folder / metadata["object"]), Memory()
        arrays = {name: memory.mirror(x) for name, x in args.items() if isinstance(x, np.ndarray)}
        dispatches = dispatches_of(case, metadata, folder, args | case.hidden | arrays, memory)
        # Before the fork, so that later cases find the instructions compiled.
        base, steps = self.emulator.load(code, memory)

        def launch():
            reached = set()
            for dispatch in dispatches:
                if min(dispatch.grid) > 0:
                    descriptor = code.descriptor(dispatch.symbol)
                    reached |= self.emulator.run(steps, base, descriptor, dispatch, memory)
            memory.check_margins()
            return reached

        try:
            self.reached = in_child(launch, self.options.timeout)
        except harness.Failure as failure:
            last = code.instructions.get(self.emulator.last_address.value - base)
            raise harness.Failure(f"{failure}, at {last.text}" if last else failure) from None
        return arrays

    def outcome_of(self, case):
        options = argparse.Namespace(
            mode="run", objects=None, no_object=False, **vars(self.options)
        )
        try:
            with tempfile.TemporaryDirectory() as scratch:
                harness.check(case, options, pathlib.Path(scratch))
        except CannotRun as obstacle:
            print(f"CANNOT RUN {case.name}: {obstacle}", flush=True)
            self.obstacles[str(obstacle)] += 1
            return NOT_RUN
        except (harness.Failure, OSError, KeyError, ValueError) as failure:
            reason = f"{type(failure).__name__}: {failure}"
            print(f"FAIL {case.name} (seed {options.seed}): {reason}", flush=True)
            return FAILED
        for name, how in self.reached:
            self.covered[how].add(re.sub("_e(32|64)$", "", name))
        return PASSED

    def check(self, cases):
        """Takes the place of the harness's main."""
        for case in cases:
            if re.search(self.options.only, case.name):
                self.outcomes[self.outcome_of(case)] += 1

    def run_suite(self, path):
        """Runs it as a script, because some write their sources first, or go by the target."""
        with (
            mock.patch.multiple(harness, main=self.check, run_object=self.run_object),
            mock.patch.object(sys, "argv", [str(path), "sim", "-t", self.options.target]),
            mock.patch.object(sys, "path", [str(path.resolve().parent), *sys.path]),
        ):
            runpy.run_path(str(path), run_name="__main__")

    def report(self):
        for how, heading in HEADINGS.items():
            names = sorted(self.covered[how])
            print(f"{heading}, in the cases that passed ({len(names)}):")
            print(textwrap.indent(textwrap.fill(" ".join(names) or "none", 98), "  "))
        print(f"Could not run ({len(self.obstacles)}):")
        for obstacle, cases in sorted(self.obstacles.items()):
            print(f"  {obstacle} (cases: {cases})")
        print(", ".join(f"{self.outcomes[kind]} {kind}" for kind in (PASSED, FAILED, NOT_RUN)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suite",
        nargs="?",
        type=pathlib.Path,
        default=ROOT / "test/conformance/conform.py",
        help="a script that passes its cases to harness.main; by default, the conformance cases",
    )
    parser.add_argument(
        "--tinygrad",
        type=pathlib.Path,
        default=os.environ.get("TINYGRAD_CHECKOUT") or None,
        help="a checkout of tinygrad; by default, $TINYGRAD_CHECKOUT. With none, exit 77",
    )
    parser.add_argument("-t", "--target", default="gfx942")
    parser.add_argument(
        "-k", "--only", default="", help="a regular expression that selects cases by name"
    )
    parser.add_argument("--seed", type=int, default=np.random.SeedSequence().entropy % 10**6)
    parser.add_argument("--timeout", type=int, default=300, help="for one launch, in seconds")
    options = parser.parse_args()
    if not options.tinygrad:
        harness.skip("neither --tinygrad nor TINYGRAD_CHECKOUT names a checkout of tinygrad")
    if not (options.tinygrad / "test/mockgpu/amd/emu.py").exists():
        parser.error(f"{options.tinygrad} has no test/mockgpu/amd/emu.py")
    if not re.fullmatch(r"gfx(9|11|12)\w\w", options.target):
        parser.error(f"tinygrad does not emulate {options.target}")

    session = Session(options)
    session.run_suite(options.suite)
    session.report()
    sys.exit(0 if set(session.outcomes) == {PASSED} else 1)


if __name__ == "__main__":
    main()
