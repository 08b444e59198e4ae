"""Which instruction a product of few rows gets. cases.py checks the results."""

import re
import unittest

from cases import DECODE, KERNELS, ordering
from workspace import WorkspaceTest, amd_chips


class Instructions(WorkspaceTest):
    def explain(self, target, source=KERNELS, kernel="linear", status=0, **defines):
        flags = [f"-D{name}={value}" for name, value in defines.items()]
        command = ["tilec", source, "-t", target, "--kernel", kernel, *flags, "--explain"]
        done = self.call(*command, "--emit=asm", "-o", "k.s", status=status)
        return done.stdout + done.stderr

    def chosen(self, *arguments, **defines):
        """For the kernel itself, and not its variants."""
        (schedule,) = re.findall(r": schedule: .*", self.explain(*arguments, **defines))
        return re.findall(r'instruction = "(.*?)"', schedule)

    def test_by_rows(self):
        mma, wgmma = "mma.m16n8k16.f16", "wgmma.m64k16.f16"
        for rows, ampere, hopper in [
            (1, mma + "+swapped", mma + "+swapped"),
            (8, mma + "+swapped", wgmma + "+swapped"),
            (12, mma, mma),
            (32, mma, wgmma + "+swapped"),
            (64, mma, wgmma),
        ]:
            with self.subTest(rows):
                self.assertEqual(self.chosen("sm_80", BM=rows), [ampere])
                self.assertEqual(self.chosen("sm_90a", BM=rows), [hopper])

    def test_amd_repeats_rows(self):
        for chip in amd_chips():
            self.assertRegex(self.chosen(chip, BM=2)[0], "^(mfma|wmma)")

    def test_a_computed_operand_stays_in_registers(self):
        chosen = self.chosen("sm_90a", kernel="margins", BM=8)
        self.assertEqual(chosen, ["mma.m16n8k16.f16+swapped"])

    def test_a_swapped_product_runs_on_into_the_next_trip(self):
        said = self.explain("sm_90a", BM=32, BN=128, BK=128)
        self.assertNotIn("slower", said)
        code = (self.folder / "k.s").read_text()
        self.assertIn("wgmma.mma_async.sync.aligned.m64n32k16", code)
        self.assertIn("wgmma.wait_group.sync.aligned 1", code)

    def test_a_chain_stays_in_the_registers_of_one_warp(self):
        for target in "sm_80", "sm_90a", "gfx942":
            with self.subTest(target):
                said = self.explain(target, DECODE, "decode")
                self.assertIn("roles = [<warps = 1>]", said)
                self.assertNotRegex(said, r"fma\"|swapped|route = tensor|conversion.*on each trip")

    def test_one_row_by_a_tile_that_would_crowd_shared_memory(self):
        self.assertEqual(self.chosen("gfx942", BM=1, BN=128, BK=256), [])

    def test_remedies(self):
        swapped = r"slower: not wgmma\S+swapped; "
        self.assertRegex(self.explain("sm_90a"), swapped + "make the result a multiple of 8x64")
        said = self.explain("sm_90a", BM=16, HINTS="tile.warps = 2")
        self.assertRegex(said, swapped + "use tile.warps = 4")
        said = self.explain("sm_90a", BM=16, HINTS="tile.warps = 8")
        self.assertRegex(
            said, swapped + "with 8 warps, make the result's columns a multiple of 128"
        )
        said = self.explain("sm_80", BM=20)
        self.assertIn("give the result at most 16 rows or a multiple of that", said)

    def test_an_order_that_cannot_be_honoured(self):
        said = self.explain("sm_90a", status=1, HINTS=ordering("wgmma.m64k16.f16+swapped"))
        self.assertIn("make the result a multiple of 8x64", said)


if __name__ == "__main__":
    unittest.main()
