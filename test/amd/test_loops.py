"""The main loops of products, as LLVM compiles them."""

import re
import sys
import unittest

import numpy as np
from amd import HERE, AmdTest
from waits import missing_waits
from workspace import EXAMPLES, MATMUL, ROOT

sys.path.append(str(ROOT / "bench"))
from amd_assembly import main_loop
from compile_time import DEFINES

COPIES = HERE / "copies.mlir"
# Triton 3.6's other instructions and registers, as bench/amd_loops.py counts them.
TRITON = {
    ("matmul", "gfx942"): (110, 208),
    ("matmul", "gfx950"): (104, 176),
    ("attention", "gfx942"): (572, 316),
    ("attention", "gfx950"): (520, 352),
}


class Loops(AmdTest):
    def loop(self, source, chip, *flags):
        command = "tilec", source, "-t", chip, *flags, "--emit=asm", "-o", "-"
        return main_loop(self.call(*command).stdout)

    def test_a_third_fewer_instructions_than_triton(self):
        for (kernel, chip), (others, registers) in TRITON.items():
            with self.subTest(kernel, chip=chip):
                loop = self.loop(EXAMPLES / f"{kernel}.mlir", chip, *DEFINES[kernel])
                self.assertLessEqual(3 * loop.others, 2 * others)
                self.assertLessEqual(loop.registers, registers)
                self.assertEqual(loop.scratch, 0)

    def test_later_tiles_stay_in_flight(self):
        """A trip makes eight loads. LLVM must add no wait of its own for them."""
        for stages in 2, 3, 4:
            with self.subTest(stages):
                flags = "-DBM=128", "-DBN=128", "-DROLE=warps = 4", "--kernel=matmul"
                depths = f"-DSTAGES={stages}", f"-DRIGHT_STAGES={stages}"
                text = "\n".join(self.loop(COPIES, "gfx950", *flags, *depths).lines)
                self.assertEqual(len(re.findall(r"buffer_load_dwordx4 .* lds", text)), 8)
                self.assertEqual(re.findall(r"vmcnt\((\d+)\)", text), [str(8 * (stages - 2))])
                self.assertNotIn("ds_write", text)

    def test_groups_read_and_multiply_in_separate_phases(self):
        lines = self.loop(MATMUL, "gfx950", "-DBM=256").lines
        reading, multiplying, rest = "\n".join(lines).split("s_barrier")
        self.assertNotIn("v_mfma", reading + rest)
        self.assertNotRegex(multiplying + rest, "ds_|buffer_")
        self.assertRegex(multiplying, r"(?s)s_setprio 1.*v_mfma.*s_setprio 0")
        self.call("tilec", MATMUL, "-t", "gfx950", "-DBM=256", "-o", "k.hsaco")
        code = self.call("llvm-objdump-22", "-d", "--symbolize-operands", "k.hsaco").stdout
        self.assertEqual(missing_waits(code, "gfx950"), [])

    def test_small_floats_go_to_the_instruction_as_they_are_read(self):
        for kind, depth in ("f8E4M3FN", 128), ("f4E2M1FN", 256):
            with self.subTest(kind):
                flags = f"-DT={kind}", "-DB=128", f"-DBK={depth}", "-DBYTES=128"
                loop = self.loop(EXAMPLES / "block_scaled.mlir", "gfx950", *flags)
                self.assertLess(loop.others, 128)
                self.assertNotRegex("\n".join(loop.lines), r"v_(mul|fma)\w*_f(16|32)")

    def test_a_wait_that_is_too_weak_is_a_race(self):
        ones = self.put(x=np.ones((128, 64), "f2"), y=np.ones((128, 64), "f2"))
        command = "tilec-sim", COPIES, "-t", "gfx950", "--kernel=copy", *ones, "cut=0"
        self.call(*command)
        self.assertIn("race", self.call(*command, "-DPENDING=2", status=1).stderr)

    def test_copies_cannot_swap_the_halves_of_a_run(self):
        flags = "--kernel=copy", "-DSWIZZLE=, swizzle = 128, flips = [8]"
        for chip in "gfx950", "sm_80":
            done = self.call("tilec", COPIES, "-t", chip, *flags, status=1)
            self.assertIn("give it a buffer whose flips are multiples of 16", done.stderr)


if __name__ == "__main__":
    unittest.main()
