"""Runs kernels.mlir for the target that is the script's first argument."""

import json
import pathlib
import subprocess
import sys
import tempfile
import unittest

import numpy as np

SOURCE = pathlib.Path(__file__).resolve().with_name("kernels.mlir")


class PipelineTest(unittest.TestCase):
    target = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = np.random.default_rng(0)

    def call(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def options(self, kernel, defines):
        values = (f"-D{name}={value}" for name, value in defines.items())
        return [SOURCE, "-t", self.target, "--kernel", kernel, *values]

    def compile(self, kernel, defines):
        """Gives the kernel's metadata."""
        self.call("tilec", *self.options(kernel, defines), "-o", "object")
        (entry,) = json.loads((self.folder / "object.json").read_text())["kernels"]
        return entry

    def buffers(self, kernel, defines):
        return [loop["buffers"] for loop in self.compile(kernel, defines)["loops"]]

    def launch(self, kernel, defines, tiles, **arguments):
        """Gives the result of each count of trips from 0 to `tiles`."""
        words = ["--save", "out=result.npy", f"tiles={tiles}"]
        for name, value in {**arguments, "out": np.ones((tiles + 1, 64, 16), "f4")}.items():
            if isinstance(value, np.ndarray):
                np.save(self.folder / name, value.reshape(-1, 16) if name in ("a", "b") else value)
                value = f"{name}.npy"
            words.append(f"{name}={value}")
        if self.target.startswith("vulkan"):
            self.compile(kernel, defines)
            self.call("tilec-run", "object.json", *words)
        else:
            self.call("tilec-sim", *self.options(kernel, defines), *words)
        return np.load(self.folder / "result.npy")


def fold(step, tiles, stride=1):
    """What `launch` should give, where `step(acc, t)` is the trip over tile t."""
    results = []
    for trips in range(tiles + 1):
        acc = np.ones((64, 16))
        for t in range(tiles - trips, tiles, stride):
            acc = step(acc, t)
        results.append(acc)
    return np.array(results)


def main():
    PipelineTest.target = sys.argv.pop(1)
    unittest.main()
