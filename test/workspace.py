"""A test that runs programs in an empty folder of its own."""

import os
import pathlib
import re
import subprocess
import tempfile
import unittest

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
MATMUL = EXAMPLES / "matmul.mlir"
# Tiles with which a small problem still has several blocks and trips.
SMALL_TILES = ["-DBM=64", "-DBN=64", "-DBK=32"]
# A target of each family.
FAMILIES = ["sm_90a", "gfx942", "vulkan1.2", "opencl"]


def amd_chips():
    listing = subprocess.run(["tilec", "--list-targets"], capture_output=True, text=True).stdout
    chips = re.findall(r"(?m)^(\S+) +hsaco ", listing)
    assert chips, listing
    return chips


def line_of(source, text):
    """The number of the only line of `source` that holds `text`."""
    (number,) = (n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line)
    return number


class WorkspaceTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def put(self, **arrays):
        """Saves the arrays, and gives the arguments that pass them."""
        for name, array in arrays.items():
            np.save(self.folder / name, array)
        return [f"{name}={name}.npy" for name in arrays]

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def call(self, *command, status=0, cwd=".", timeout=600, **environment):
        done = subprocess.run(
            command,
            cwd=self.folder / cwd,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr)
        self.assertNotIn("Validation Error", done.stdout)  # Vulkan's layer leaves the status alone.
        return done

    def trace(self, *words, **options):
        """Calls a program under strace, which some containers forbid."""
        if subprocess.run(["strace", "true"], capture_output=True, check=False).returncode:
            self.skipTest("strace cannot run here")
        return self.call("strace", "-f", "-o", "trace.log", *words, **options)

    def assertSays(self, text, source, place, pattern):
        """Finds `pattern` said of the line of `source` that holds `place`. Gives its numbers."""
        line = rf"(?m){source.name}:{line_of(source, place)}:(?:\d+:)? {pattern}$"
        self.assertRegex(text, line)
        return tuple(map(int, re.search(line, text).groups()))
