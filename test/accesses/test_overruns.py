#!/usr/bin/env python3
"""The simulator checks indices as the source wrote them, whatever becomes of the access."""

import pathlib
import unittest

import numpy as np
import spellings
from workspace import WorkspaceTest, line_of

SOURCE = pathlib.Path(__file__).with_name("overruns.mlir")
# The greatest %n that is in range, and the dimension that the next one leaves.
LIMITS = dict(
    strided=(64, "1 of %x"),
    indirect=(10, "1 of %y"),
    row_view=(20, "0 of %x"),
    past_view=(8, "0 of %x"),
    before_view=(0, "0 of %x"),
    masked_view=(20, "1 of %y"),
    unit_dimension=(1, "1 of %x"),
)


class Overruns(WorkspaceTest):
    def check(self, target):
        arguments = self.put(x=np.zeros((256, 128), "f2"), y=np.zeros((256, 128), "f2"))
        for kernel, (limit, dimension) in LIMITS.items():
            with self.subTest(kernel):
                command = ["tilec-sim", SOURCE, "-t", target, "--kernel", kernel, *arguments]
                self.call(*command, f"n={limit}")
                said = self.call(*command, f"n={limit + 1}", status=1).stderr
                line = line_of(SOURCE, f"// {kernel}")
                self.assertRegex(said, rf":{line}:.*an index leaves dimension {dimension}")

    def test_hopper(self):
        self.check("sm_90a")

    def test_ampere(self):
        self.check("sm_80")

    def test_amd(self):
        self.check("gfx942")

    def test_the_checks_change_no_route(self):
        """Each of these is checked as written, and moves its tiles as the plain one does."""
        a, b = (np.zeros((rows, 72), "f2") for rows in (300, 136))
        arguments = self.put(a=a, b=b, c=np.zeros((300, 136), "f4"))
        flags = ["-tsm_90a", "-DBM=128", "-DBN=128", "-DBK=64", "--stats", *arguments]

        def traffic(kernel):
            said = self.call("tilec-sim", spellings.SOURCE, "--kernel", kernel, *flags).stdout
            return [line.split(": ", 1)[1] for line in said.splitlines()]

        plain = traffic("plain")
        self.assertTrue(plain)
        for kernel in "nested_views", "masked", "selected":
            with self.subTest(kernel):
                self.assertEqual(traffic(kernel), plain)


if __name__ == "__main__":
    unittest.main()
