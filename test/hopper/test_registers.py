#!/usr/bin/python3
"""ptxas neither spills nor serializes a wgmma in the examples, at the sizes that are fast."""

import json
import shutil
import unittest

import harness
from check_objects import check_ptx
from workspace import EXAMPLES, WorkspaceTest


class Registers(WorkspaceTest):
    def check(self, example, *options, **defines):
        with self.subTest(options, **defines):
            flags = [*options, *(f"-D{name}={value}" for name, value in defines.items())]
            self.call("tilec", EXAMPLES / example, "-t", "sm_90a", *flags, "-o", "kernel.ptx")
            path = self.folder / "kernel.ptx"
            self.assertIn("wgmma.mma_async", path.read_text())
            self.assertNotIn(".local", path.read_text())
            self.assertNotIn("fence.proxy.async.global", path.read_text())
            check_ptx(path, json.loads(path.with_suffix(".json").read_text()))

    def test_matmul(self):
        for columns in 128, 256:
            self.check("matmul.mlir", BM=128, BN=columns, BK=64)
        self.check("matmul.mlir", "--disable-pass=specialize-warps", BM=64, BN=128, BK=128)

    def test_variants_that_write_element_by_element(self):
        self.check("matmul.mlir", BM=128, BN=128, BK=64, ALIGN=2)

    def test_promoted_sums(self):
        for rows, columns in (128, 256), (256, 128):
            self.check("linear.mlir", T="f8E4M3FN", BM=rows, BN=columns, BK=128)

    def test_atomic_sums(self):
        self.check("splitk.mlir", BM=128, BN=128, BK=64)

    def test_the_backward_pass(self):
        self.check("../bench/kernels/attention_backward.mlir", BN=128)

    def test_attention(self):
        for causal in "false", "true":
            self.check("attention_tuned.mlir", BM=128, BN=128, CAUSAL=causal)


if __name__ == "__main__":
    if not shutil.which("ptxas"):
        harness.skip("ptxas is not on PATH")
    unittest.main()
