#!/usr/bin/python3
"""Products and roles that are written by hand, in tensor memory."""

import itertools
import pathlib
import unittest

import harness
import numpy as np
from hopper.test_roles import ROLES
from workspace import EXAMPLES, WorkspaceTest

SOURCE = pathlib.Path(__file__).resolve().parent / "explicit.mlir"


class Explicit(WorkspaceTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(0)

    def draw(self, *shape):
        return self.random.integers(-2, 3, shape).astype("f2")

    def simulate(self, source, kernel, arguments, target="sm_100a", **defines):
        flags = [source, "-t", target, *(f"-D{name}={value}" for name, value in defines.items())]
        case = harness.Case(kernel, source, kernel, None)
        return harness.launch(["tilec-sim", *flags], case, arguments, self.folder)

    def sum_steps(self, kernel, weights, **defines):
        with self.subTest(kernel, weights=weights, **defines):
            a, b = self.draw(128, 32 * len(weights)), self.draw(32, 64)
            arguments = dict(a=a, b=b, c=harness.poison((128, 64), "f4"))
            got = self.simulate(SOURCE, kernel, arguments, **(dict(EVERY=1, PENDING=0) | defines))
            steps = np.einsum(
                "msk,s->mk", a.reshape(128, len(weights), 32).astype("f4"), np.float32(weights)
            )
            np.testing.assert_array_equal(got["c"], steps @ b + float(defines.get("FIRST", 0)))

    def test_any_number_may_stay_in_flight(self):
        for pending, trips, warps in itertools.product((0, 1, 2, 9), (0, 1, 7), (4, 8)):
            self.sum_steps("in_flight", [1] * trips, PENDING=pending, WARPS=warps)

    def test_sums_that_start_from_a_number(self):
        for trips in 0, 3:
            self.sum_steps("in_flight", [1] * trips, PENDING=1, FIRST=3.0)

    def test_a_product_under_a_branch(self):
        self.sum_steps("in_flight", [1, 0, 1, 0, 1], PENDING=1, EVERY=2, WARPS=8)

    def test_two_products_go_on_from_one(self):
        self.sum_steps("forked", [2, 2, 2, 2, 1, 1], WARPS=8)

    def test_roles(self):
        a, b = self.draw(250, 200), self.draw(64, 200)
        outputs = dict(c=harness.poison((250, 64), "f4"), totals=harness.poison((250,), "f4"))
        arguments = dict(a=a, b=b, **outputs)
        got = self.simulate(ROLES, "four_roles", arguments, INSTRUCTION='"tcgen05.m64k16.f16"')
        np.testing.assert_array_equal(got["c"], a.astype("f4") @ (2 * b).T)
        np.testing.assert_array_equal(got["totals"], a.astype("f4").sum(1))
        for target in "sm_100a", "sm_120a":
            got = self.simulate(ROLES, "two_halves", dict(a=a, b=b, c=outputs["c"]), target)
            np.testing.assert_array_equal(got["c"], a.astype("f4") @ b.T)

    def test_another_chips_instruction_is_refused(self):
        for target in "sm_100a", "sm_120a":
            said = self.call(
                "tilec", ROLES, "-t", target, "--kernel", "four_roles", status=1
            ).stderr
            self.assertSays(
                said,
                ROLES,
                "tile.mma_async",
                f"error: this product names no instruction of {target}.*",
            )

    def test_a_launcher_tries_the_chips_own_code_first(self):
        for target in "sm_100", "sm_100a":
            self.call("tilec", EXAMPLES / "scale.mlir", "-t", target, "-o", f"{target}.ptx")
        self.call("tilec-link", "sm_100.json", "sm_100a.json", "-o", "k.h")
        header = (self.folder / "k.h").read_text()
        self.assertLess(header.index('"sm_100a"'), header.index('"sm_100"'))

    def test_too_many_columns_are_refused(self):
        text = SOURCE.read_text().replace("x64x", "x256x")
        flags = ["-t", "sm_100a", "--kernel", "forked", "-DEVERY=1", "-DPENDING=0", "-DWARPS=8"]
        said = self.call("tilec", self.write("k.mlir", text), *flags, status=1).stderr
        self.assertRegex(
            said, r"k.mlir:\d+:\d+: error: this kernel needs \d+ columns of tensor memory"
        )


if __name__ == "__main__":
    unittest.main()
