#!/usr/bin/python3
"""Hopper's kernels on Blackwell: their results in tilec-sim against NumPy's, and their roles."""

import unittest

import numpy as np
from harness import poison
from hopper import test_kernels as hopper
from workspace import MATMUL

# What --explain says where each pass applies.
SIGNS = {
    (PRODUCER := "specialize-warps"): "one more warp makes the copies",
    (MULTIPLIER := "multiply-apart"): "one more warp starts its products",
    (PAIRS := "pair-blocks"): "each hold half of this tile",
    (TWO_SLOTS := "two slots"): "under the epilogue of the iteration before",
}
APART = {PRODUCER, MULTIPLIER, TWO_SLOTS}
PAIRED = APART | {PAIRS}
LARGE = dict(BM=128, BN=128, WARPS=8)


class OnBlackwell:
    def simulate(self, target, kernel, launches, off, processors, defines):
        """Gives what --explain says."""
        flags = [f"-D{name}={value}" for name, value in defines.items()]
        flags += [self.source, "-t", target]
        if off and off in self.call("tilec", "-t", target, "--print-pipeline").stdout:
            flags += ["--disable-pass", off]
        self.compare_launches(kernel, flags, launches, processors)
        return self.explain(kernel, flags).stdout

    def check(self, kernel, _passes, *launches, off=None, processors=(5,), **defines):
        said = self.simulate("sm_100a", kernel, launches, off, processors, defines)
        self.assertIn("product: tcgen05", said)
        # The workstations' chips have under half the shared memory.
        if int(defines.get("STAGES", 0)) * defines.get("BK", 0) < 512:
            self.simulate("sm_120a", kernel, launches, off, processors, defines)


class Products(OnBlackwell, hopper.Products):
    pass


class Attention(OnBlackwell, hopper.Attention):
    pass


class Multiplier(OnBlackwell, hopper.HopperTest):
    source, tolerance, product = hopper.Products.source, 0, hopper.Products.product

    def check(self, kernel, passes, *launches, off=None, processors=(4,), **defines):
        """Exactly `passes` must apply."""
        said = self.simulate("sm_100a", kernel, launches, off, processors, LARGE | defines)
        with self.subTest(kernel, off=off, **defines):
            self.assertEqual({name for name, sign in SIGNS.items() if sign in said}, passes)

    def test_odd_and_even_counts_of_tiles(self):
        counts = [(1, 1), (1, 2), (2, 1), (3, 2), (5, 3)]
        launches = [self.product(rows * 128 - 5, columns * 128 - 8, 72) for rows, columns in counts]
        self.check("plain", PAIRED, *launches)

    def test_one_pair_takes_many_tiles(self):
        self.check("plain", PAIRED, self.product(500, 264, 328), processors=(1, 3), STAGES=3)

    def test_fewer_trips_than_buffers(self):
        launches = [self.product(300, 264, trips * 32) for trips in (0, 1, 2)]
        self.check("plain", PAIRED, *launches, processors=(2,))

    def test_warps_and_tiles(self):
        for warps, rows, columns, passes in (
            (4, 128, 128, PAIRED),
            (16, 128, 256, PAIRED),
            (8, 128, 160, PAIRED),
            (8, 256, 64, PAIRED),
            (12, 384, 64, PAIRED),
            (8, 256, 160, PAIRED - {TWO_SLOTS}),
            (8, 128, 144, APART),  # No half is a multiple of 16.
            (8, 128, 320, APART - {TWO_SLOTS}),  # It takes two instructions.
            (12, 192, 64, APART),  # Its instructions have 64 rows.
            (4, 32, 128, APART),  # Its operands are swapped.
            (4, 64, 24, APART),
        ):
            launch = self.product(2 * rows + 8, columns + 8, 72)
            self.check("plain", passes, launch, WARPS=warps, BM=rows, BN=columns)

    def test_each_pass_off(self):
        launch = self.product(300, 136, 72)
        self.check("plain", APART, launch, off=PAIRS)
        self.check("plain", {PRODUCER}, launch, off=MULTIPLIER)
        self.check("plain", set(), launch, off=PRODUCER)
        self.check("plain", PAIRED - {TWO_SLOTS}, launch, off="persist-blocks")

    def test_integers(self):
        launch = self.product(300, 144, 80, dtype="i1")
        launch[0]["c"] = poison((300, 144), "i4")
        self.check("plain", PAIRED, launch, **hopper.INTEGERS)

    def test_batches(self):
        batches, m, n = 2, 300, 72
        arguments, wanted = self.product(batches * m, batches * n, 72)
        c = np.einsum("hmhn->hmn", wanted["c"].reshape(batches, m, batches, n))
        self.check("batched", PAIRED, (arguments | dict(c=poison(c.shape, "f4")), dict(c=c)))

    def test_a_block_with_no_tile_does_not_add_again(self):
        arguments, wanted = self.product(300)
        old = self.random.integers(-99, 99, wanted["c"].shape).astype("f4")
        launch = arguments | dict(c=old), dict(c=wanted["c"] + old)
        self.check("add_afterwards", PAIRED, launch)
        # Sums that start from a whole tile are stored first, by the warps that then multiply.
        self.check("accumulate", {PRODUCER}, launch)

    def test_two_sums_in_one_loop(self):
        arguments, wanted = self.product(300)
        gate = self.random.integers(-2, 3, arguments["b"].shape).astype("f2")
        c = wanted["c"] * (arguments["a"].astype("f8") @ gate.T)
        self.check("gated", PAIRED, (arguments | dict(gate=gate), dict(c=c)), processors=(2,))

    def test_wide_tiles_need_no_hint(self):
        said = self.explain(
            "matmul", [MATMUL, "-t", "sm_100a", "-DBM=128", "-DBN=320", "-DBK=32"]
        ).stdout
        self.assertIn("product: tcgen05.m128k16.f16", said)

    def test_sums_that_do_not_fit_stay_in_registers(self):
        arguments, wanted = self.product(136, 72, 72)
        c = wanted["c"] ** 2
        launch = arguments | dict(gate=arguments["b"]), dict(c=c)
        said = self.simulate(
            "sm_100a", "gated", [launch], None, (2,), dict(BM=256, BN=160, WARPS=16)
        )
        self.assertIn("640 columns of 512", said)
        self.assertRegex(said, r'"tcgen05[^"]*".*"mma\.m16n8k16\.f16"')


if __name__ == "__main__":
    unittest.main()
