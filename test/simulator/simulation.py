"""What the simulator's tests share."""

import pathlib
import re
import subprocess
import tempfile
import unittest

import numpy as np

HERE = pathlib.Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
MATMUL = EXAMPLES / "matmul.mlir"


def line_of(source, text):
    """The number of the only line of `source` that holds `text`."""
    (number,) = (n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line)
    return number


class SimulationTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def put(self, **arrays):
        """Saves the arrays, and gives the arguments that pass them."""
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        return [f"{name}={name}.npy" for name in arrays]

    def call(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assertSays(self, text, source, place, pattern):
        """Finds `pattern` said of the line of `source` that holds `place`. Gives its numbers."""
        line = rf"(?m){source.name}:{line_of(source, place)}:(?:\d+:)? {pattern}$"
        self.assertRegex(text, line)
        return tuple(map(int, re.search(line, text).groups()))
