"""Launches through StandIn.cpp, and checks each against the code object's own notes.

Usage: test_hip.py FOLDER_OF_THE_STAND_IN
"""

import json
import os
import re
import sys
import unittest
from unittest import mock

import numpy as np
from amd import HERE, AmdTest
from workspace import EXAMPLES, SMALL_TILES

STAND_IN = sys.argv.pop(1)


class HipTest(AmdTest):
    def having(self, *chips):
        named = dict(zip(("STAND_IN_FIRST", "STAND_IN_SECOND"), chips, strict=False))
        self.enterContext(mock.patch.dict(os.environ, named, LD_LIBRARY_PATH=STAND_IN))

    def launched(self):
        """The launch, and the value of each argument that the notes list."""
        launch = json.loads((self.folder / "launch.json").read_text())
        notes = self.notes("loaded.hsaco")
        self.assertRegex(notes, rf"\.symbol: +{launch['symbol']}\.kd")
        if required := re.search(r"reqd_workgroup_size:((?:\s+- \d+){3})", notes):
            self.assertEqual(launch["block"], list(map(int, re.findall(r"\d+", required[1]))))
        listed = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)", notes)
        listed = [(int(at), int(size), kind) for at, size, kind in listed if "hidden" not in kind]
        given = bytes(launch["arguments"])
        self.assertEqual(len(given), max(at + size for at, size, _ in listed))
        values = []
        for at, size, kind in listed:
            value = int.from_bytes(given[at : at + size], "little")
            if kind == "global_buffer":
                self.assertTrue(any(0 <= value - start < n for start, n in launch["allocations"]))
            values.append("pointer" if kind == "global_buffer" else value)
        return launch, values

    def matmul(self, status=0):
        self.call("tilec", EXAMPLES / "matmul.mlir", "-t", "gfx942", *SMALL_TILES)
        shapes = dict(a=(130, 24), b=(24, 72), c=(130, 72))
        arrays = self.put(**{name: np.zeros(shape, "f2") for name, shape in shapes.items()})
        return self.call("tilec-run", "matmul.json", *arrays, status=status)

    def assertIsMatmul(self):
        launch, values = self.launched()
        self.assertEqual(
            (launch["device"], launch["grid"], launch["shared_bytes"]), (1, [6, 1, 1], 0)
        )
        self.assertEqual(values, ["pointer", 130, 24, "pointer", 24, 72, "pointer", 130, 72])

    def test_the_grid_and_the_arguments(self):
        self.having("gfx1100", "gfx942")
        self.matmul()
        self.assertIsMatmul()

    def test_the_state_comes_first(self):
        self.having("gfx942")
        self.call("tilec", EXAMPLES / "dropout.mlir", "-t", "gfx942")
        arrays = self.put(x=np.zeros(300, "f4"), y=np.zeros(301, "f4"))
        self.call("tilec-run", "dropout.json", *arrays, "threshold=9", "seed=12345", "epoch=7")
        self.assertEqual(self.launched()[1], [12345, "pointer", 300, "pointer", 301, 9, 7])

    def test_a_thread_kernel_with_dynamic_shared_memory(self):
        self.having("gfx942")
        source = HERE.parent / "threads" / "kernels" / "memory.mlir"
        self.call("tilec", source, "-t", "gfx942", "--kernel", "dynamic")
        arguments = [*self.put(x=np.zeros(64, "f4")), "skip=0", "dynamic_shared_bytes=256"]
        self.call("tilec-run", "memory.json", *arguments, "--grid=1,2,3", "--block=64")
        launch, values = self.launched()
        self.assertEqual((launch["grid"], launch["block"]), ([1, 2, 3], [64, 1, 1]))
        self.assertEqual((launch["shared_bytes"], values), (1024 + 256, ["pointer", 64, 0, 256]))

    def test_another_chip(self):
        self.having("gfx90a")
        self.assertIn(
            "no GPU here runs code for gfx942 (Stand-in is gfx90a)", self.matmul(1).stderr
        )

    def test_no_gpu(self):
        self.having()
        self.assertIn("there is no AMD GPU here", self.matmul(1).stderr)

    def test_the_c_launcher_keeps_to_its_device(self):
        """The last launch is from device 0, which is what a new thread has."""
        self.having("gfx1100", "gfx942")
        for chip in "gfx90a", "gfx942":
            self.call(
                "tilec", EXAMPLES / "matmul.mlir", *SMALL_TILES, "-t", chip, "-o", f"{chip}.hsaco"
            )
        self.call("tilec-link", "gfx90a.json", "gfx942.json", "-o", "kernels.h")
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-I.", f"-L{STAND_IN}"]
        self.call("cc", *flags, HERE / "two_devices.c", "-lamdhip64", "-o", "program")
        self.assertEqual(
            self.call("./program").stdout.splitlines(),
            [
                "the device or its driver cannot run this code, which is for gfx90a, gfx942",
                "done",
                "done, and on device 1 after it",
                "this thread's GPU is not the one that the handle was loaded for, "
                "and on device 2 after it",
                "done, and on device 0 after it",
                "done, and on device 2 after it",
            ],
        )
        self.assertIsMatmul()


if __name__ == "__main__":
    unittest.main()
