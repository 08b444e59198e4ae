#!/usr/bin/python3
"""Each benchmark that has a product uses the chip's instructions, and ptxas spills in none."""

import json
import re
import shutil
import sys
import unittest

import harness
from check_objects import check_ptx
from workspace import ROOT, WorkspaceTest

sys.path.append(str(ROOT / "bench"))
from workloads import WORKLOADS

TARGET = sys.argv.pop(1)
# The usual tiles of these need more than 99 KiB of shared memory, or more registers than there are.
SMALLER = {"sm_120a": {"prefill_paged": dict(BM=64), "attention_backward": dict(BM=32, BN=32)}}
# tcgen05 has no f64. Decoding has 8 rows, for which one warp's mma.sync is the best there is.
IN_REGISTERS = {"gemm", "decode_page", "decode_f8"}
# A block of one warp makes its own copies.
WITHOUT_TMA = {"decode_page", "decode_f8"}


def products():
    found = {}
    for name, variants in WORKLOADS.items():
        for one in variants:
            multiplies = re.search(
                r"vector\.contract|linalg\.\w*(matmul|conv)", one.source_path.read_text()
            )
            if multiplies and one.target == "sm_90a" and not one.tuning and name != "matmul-depths":
                found[one.source, one.label] = one
    return found.values()


class Workloads(WorkspaceTest):
    def test_all(self):
        self.assertGreater(len(products()), 40)
        for one in products():
            defines = one.defines | SMALLER.get(TARGET, {}).get(one.source, {})
            with self.subTest(one.source, **defines):
                flags = [f"-D{name}={value}" for name, value in defines.items()]
                flags += ["--kernel", one.kernel, "-t", TARGET, "-o", "kernel.ptx"]
                self.call("tilec", one.source_path, *flags)
                path = self.folder / "kernel.ptx"
                code = path.read_text()
                in_cells = TARGET == "sm_100a" and one.source not in IN_REGISTERS
                self.assertEqual("tcgen05.mma" in code, in_cells)
                self.assertEqual("mma.sync" in code, not in_cells)
                self.assertEqual("cp.async.bulk.tensor" in code, one.source not in WITHOUT_TMA)
                check_ptx(path, json.loads(path.with_suffix(".json").read_text()))

    def test_block_scales(self):
        for kind, defines in ("mxf8f6f4", ["-DBK=128"]), ("mxf4", ["-DBK=256", "-DT=f4E2M1FN"]):
            with self.subTest(kind):
                flags = [*defines, "-DB=128", "-DBYTES=128", "-t", TARGET, "-o", "kernel.ptx"]
                self.call("tilec", ROOT / "examples" / "block_scaled.mlir", *flags)
                path = self.folder / "kernel.ptx"
                self.assertIn(f".kind::{kind}.block_scale", path.read_text())
                self.assertIn("cp.async.bulk.tensor", path.read_text())
                check_ptx(path, json.loads(path.with_suffix(".json").read_text()))


if __name__ == "__main__":
    if not shutil.which("ptxas"):
        harness.skip("ptxas is not on PATH")
    unittest.main()
