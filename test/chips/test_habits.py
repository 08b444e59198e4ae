"""The simulator has each chip's habits, so that it shows the faults that the chip would."""

import re
import unittest

import numpy as np
from answers import to_f8
from test_code import FLUSH, KERNELS
from workspace import WorkspaceTest

THREADS = KERNELS / "threads.mlir"
LONG = """!tile = vector<8192xf32>
func.func @long(%x: memref<8192xf32>) attributes {tile.warps = 1} {
  scf.forall (%i) in (1) {
    %x0 = vector.load %x[%i] : memref<8192xf32>, !tile
    STEPS
    vector.store %x64, %x[%i] : memref<8192xf32>, !tile
  }
  return
}
"""


class HabitTest(WorkspaceTest):
    def simulate(self, kernel, chip, saved, *flags, **arrays):
        options = ["--kernel", kernel, "-t", chip, *flags, f"--save={saved}=out.npy"]
        self.call("tilec-sim", KERNELS / f"{kernel}.mlir", *options, *self.put(**arrays))
        return np.load(self.folder / "out.npy")

    def report(self, file, kernel, pattern, replacement, *flags, **arrays):
        """What tilec-sim says of Hopper's lowered code, once it has been edited."""
        options = ["--kernel", kernel, "-t", "sm_90a", *flags, "--stop-after", "lower-to-nvvm"]
        ir = self.call("tilec", KERNELS / f"{file}.mlir", *options).stdout
        command = ["tilec-sim", "ir.mlir", "--start-after", "lower-to-nvvm", *self.put(**arrays)]
        self.write("ir.mlir", ir)
        self.call(*command)
        edited, count = re.subn(pattern, replacement, ir)
        self.assertTrue(count, f"the IR has nothing like {pattern}")
        self.write("ir.mlir", edited)
        return self.call(*command, status=1).stderr


class Arithmetic(HabitTest):
    def first_sum(self, chip, a, b, *flags):
        """The first element of a product whose first rows start with `a` and `b`."""
        operands = [np.pad(x[None], ((0, 63), (0, 64 - len(x)))) for x in (a, b)]
        arrays = dict(zip("ab", operands, strict=True), c=np.zeros((64, 64), np.float32))
        return self.simulate("wide_product", chip, "c", *flags, **arrays)[0, 0]

    def test_f8_wgmma_keeps_13_bits_after_the_point(self):
        terms = to_f8(np.array([256, 2**-5, 2**-6]), "f8E4M3FN"), to_f8(np.ones(3), "f8E4M3FN")
        self.assertEqual(self.first_sum("sm_90a", *terms, "-DT=f8E4M3FN"), 256 + 2**-5)
        self.assertEqual(self.first_sum("gfx950", *terms, "-DT=f8E4M3FN"), 256 + 2**-5 + 2**-6)

    def test_f16_terms_are_cut_as_each_generation_cuts_them(self):
        # Four terms of 2^-25 make one unit in the last place of 1.
        a, b = np.float16([1, *[2**-12] * 4]), np.float16([1, *[2**-13] * 4])
        self.assertEqual(self.first_sum("sm_90a", a, b), 1 + 2**-23)
        self.assertEqual(self.first_sum("sm_80", a, b), 1)

    def test_only_gfx90a_flushes_operands(self):
        terms = np.float16([2**-24]), np.float16([1024])
        for chip, want in dict(gfx90a=0, gfx942=2**-14, sm_80=2**-14).items():
            self.assertEqual(self.first_sum(chip, *terms, f"-DHINTS={FLUSH}"), want)

    def test_nvidias_atomic_add_flushes(self):
        tiny = np.float32([2**-140])
        for chip, want in dict(sm_80=0, gfx942=2**-139).items():
            got = self.simulate(
                "atomic_add", chip, "y", f"-DHINTS={FLUSH}", x=tiny, y=tiny, old=tiny
            )
            self.assertEqual(got, want)

    def test_contracted_ops_are_fused(self):
        x, flags = np.float32([1 + 2**-20]), ["-DPRODUCT=contract", "-DSUM=contract"]
        for op, sign in dict(addf=-1, subf=1).items():
            got = self.simulate(
                "unfused", "sm_80", "y", *flags, f"-DOP={op}", a=x, b=x, c=sign * x * x, y=x
            )
            self.assertEqual(got, 2**-40)


class Speed(HabitTest):
    def test_a_long_run_of_arithmetic_takes_time_in_proportion(self):
        ops = ["math.fma %x{0}, %x{0}, %x0", "arith.maximumf %x{0}, %x0"]
        steps = "".join(f"%x{n + 1} = {ops[n % 2].format(n)} : !tile\n" for n in range(64))
        self.write("long.mlir", LONG.replace("STEPS", steps))
        arguments = self.put(x=np.zeros(8192, np.float32))
        self.call("tilec-sim", "long.mlir", "-t", "sm_80", *arguments, timeout=20)


class TensorEngine(HabitTest):
    OPERAND, SUMS = np.ones((64, 1024), np.float16), np.zeros((64, 64), np.float32)

    def test_a_store_writes_whole_chunks(self):
        # No row then seems to end inside a chunk, since the test of its low bits is never true.
        arrays = dict(a=self.OPERAND, b=self.OPERAND[:61], c=np.zeros(63 * 72 + 61, np.float16))
        test = r'(= llvm.and .* : i32 .*\n.* llvm.icmp) "ne"'
        said = self.report("row_end", "row_end", test, r'\1 "slt"', **arrays)
        self.assertRegex(
            said, r"out of bounds: thread \d+ of block 0 touches 16 bytes at byte 9184"
        )

    def assertUnfenced(self, said, memory):
        self.assertRegex(said, rf"race on byte \d+ of {memory}: this asynchronous write")
        self.assertIn("there is no proxy fence between this read", said)

    def test_a_refill_needs_a_fence_after_reads(self):
        arrays = dict(a=self.OPERAND, b=self.OPERAND, c=self.SUMS)
        flags = "-DBM=32", "-DBN=32"
        said = self.report(*["wide_product"] * 2, ".*fence.proxy.*", "", *flags, **arrays)
        self.assertUnfenced(said, "shared memory")

    def test_so_does_a_producers(self):
        arrays = dict(
            a=self.OPERAND, few=self.OPERAND[:16], b=self.OPERAND, c=self.SUMS, d=self.SUMS
        )
        by_warps = '-DSCHEDULE=products = [<>, <instruction = "mma.m16n8k16.f16">]'
        said = self.report(*["refill_by_producer"] * 2, ".*fence.proxy.*", "", by_warps, **arrays)
        self.assertUnfenced(said, "shared memory")

    def test_a_store_needs_a_fence_for_global_memory_after_reads(self):
        arrays = dict(a=self.OPERAND, b=self.OPERAND, c=self.SUMS)
        said = self.report("wide_product", "subtract", ".*async.global.*", "", **arrays)
        self.assertUnfenced(said, "c.npy")


class Threads(HabitTest):
    def run_threads(self, kernel, chip, *words, status=0):
        options = ["--kernel", kernel, "-t", chip, "--grid", "1"]
        return self.call("tilec-sim", THREADS, *options, *words, status=status)

    def test_a_race_in_global_memory(self):
        words = ["--block", "4", *self.put(x=np.arange(4, dtype=np.int32))]
        for chip in "sm_80", "gfx942":
            self.run_threads("rotate", chip, *words, "--save=x=out.npy")
            self.assertEqual(list(np.load(self.folder / "out.npy")), [1, 0, 3, 2])
            said = self.run_threads("rotate", chip, *words, "-DBETWEEN=", status=1).stderr
            race = "race on byte 0 of x.npy: this read by thread 1 of block 0 may overtake .*"
            self.assertSays(said, THREADS, "%taken =", f"error: {race}")
            note = "note: there is no barrier between this write by thread 0 of block 0 and it"
            self.assertSays(said, THREADS, "store %taken", note)

    def test_an_atomic_that_changes_nothing_still_races(self):
        words = ["--block", "2", *self.put(x=np.zeros(2, np.float32))]
        said = self.run_threads("peek", "sm_80", *words, status=1).stderr
        self.assertSays(said, THREADS, "%seen =", "error: race on byte 0 of x.npy: this atomic .*")

    def test_lds_barriers_and_narrow_atomics_in_shared_memory(self):
        x = np.arange(128, dtype=np.int32)
        words = ["--block", "128", "rounds=3", *self.put(x=x), "--save=x=out.npy"]
        for chip in "gfx942", "gfx1100", "gfx1201":
            self.run_threads("relay", chip, *words, "-DBETWEEN=amdgpu.lds_barrier")
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), (x ^ 64) + 3)

    def test_a_wild_generic_pointer(self):
        words = ["--block", "1", f"address={2**40}", *self.put(x=np.zeros(1, np.int32))]
        said = self.run_threads("wild", "sm_80", *words, status=1).stderr
        self.assertSays(said, THREADS, "%found =", "error: out of bounds: .* near no buffer")

    def test_a_shuffle_from_a_lane_that_went_another_way(self):
        x = np.arange(32, dtype=np.int32)
        words = ["--block", "32", "-DMODE=down", "offset=1", "active=8", *self.put(x=x, y=x)]
        for chip in "sm_80", "gfx1100":
            said = self.run_threads("shuffle", chip, *words, status=1).stderr
            self.assertIn("error: divergent warp: ", said)

    def test_each_printed_argument_has_its_conversions_type(self):
        words = ["--block", "1", "byte=-2", f"long={2**40}", "half=1.5", "width=3"]
        for chip in "sm_80", "gfx942":
            printed = self.run_threads("print", chip, *words).stdout
            self.assertEqual(printed, f"1.500000 65 A -2 {2**40} fe 1.5 [  3] 1 100%\n")

    def test_a_format_that_does_not_fit(self):
        for text, number in ("%d %f", 2), ("%d %d %d %f %d %d %d %d", 8), ("%s", 1), ("%", 1):
            done = self.call("tilec", THREADS, "-t", "sm_80", f"-DFORMAT={text}", status=1)
            error = f"error: argument {number} is missing, or does not fit its conversion; .*"
            self.assertSays(done.stderr, THREADS, "FORMAT", error)

    def test_what_a_gpu_cannot_print(self):
        done = self.call("tilec", THREADS, "-t", "sm_80", "-DFORMAT=%.*d", status=1)
        self.assertSays(done.stderr, THREADS, "FORMAT", "error: .* precision from an argument; .*")
        many = f'gpu.printf "{"%d" * 33}"{", %i" * 33} : {", ".join(["index"] * 33)}'
        done = self.call("tilec", THREADS, "-t", "sm_80", f"-DBETWEEN={many}", status=1)
        self.assertIn("error: this prints 33 arguments, and a GPU prints 32 at a time", done.stderr)


if __name__ == "__main__":
    unittest.main()
