"""The first schedule fits: kernels that nearly fill shared memory compile."""

import itertools
import re
import unittest

from workspace import EXAMPLES, WorkspaceTest

TARGETS = ["sm_90a", "sm_80", "sm_86", "gfx942", "gfx1100", "vulkan1.2"]


class Fit(WorkspaceTest):
    def check(self, example, smallest, **sizes):
        """`smallest` gives the bytes of one buffer for each operand, with its padding."""
        for target, values in itertools.product(TARGETS, itertools.product(*sizes.values())):
            defines = dict(zip(sizes, values, strict=True))
            has = int(re.search(rf"(?m)^{target} +\w+ +\d+ +\d+ +(\d+)", self.targets)[1])
            if smallest(**defines) > has:
                continue
            with self.subTest(example, target=target, **defines):
                flags = ["-t", target, *(f"-D{k}={v}" for k, v in defines.items())]
                done = self.call(
                    "tilec", EXAMPLES / example, *flags, "--stop-after=allocate-shared"
                )
                self.assertEqual(done.stderr, "")

    def setUp(self):
        super().setUp()
        self.targets = self.call("tilec", "--list-targets").stdout

    def test_products(self):
        for example in "matmul.mlir", "linear_gelu.mlir":
            self.check(
                example,
                lambda **d: 2 * d["BK"] * ((1 << (d["BM"] - 1).bit_length()) + d["BN"]),
                BM=[128, 192],
                BN=[64, 256],
                BK=[64, 128],
            )

    def test_attention(self):
        self.check(
            "attention.mlir",
            lambda **d: 2 * (d["D"] * (d["BM"] + 2 * d["BN"]) + d["BM"] * d["BN"]),
            BM=[64, 128],
            BN=[64, 128],
            D=[64, 256],
        )

    def test_buffers_of_equal_size_and_unequal_lifetimes(self):
        sizes = ["-DD=256", "-DBM=192", "-DBN=128", "--stop-after=allocate-shared"]
        self.call("tilec", EXAMPLES / "attention_tuned.mlir", "-t", "sm_90a", *sizes)

    def test_an_operand_that_is_stored_transposed(self):
        # As 96 x 128, b takes 28 KiB and not 24, so two buffers of each operand do not fit.
        sizes = ["-DBM=32", "-DBN=96", "-DBK=128", "--stop-after=allocate-shared"]
        for target in "gfx942", "gfx1100":
            self.call("tilec", EXAMPLES / "matmul.mlir", "-t", target, *sizes)


if __name__ == "__main__":
    unittest.main()
