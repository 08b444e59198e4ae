"""tilec-sim as a user meets it: statistics, printing, accesses out of range and bad input."""

import re
import unittest

import numpy as np
from workspace import MATMUL, ROOT, WorkspaceTest

KERNELS = ROOT / "test" / "simulator" / "kernels.mlir"
COPY_READ, COPY_WRITE, ATOMIC = "%copied =", "transfer_write %copied", "memref.atomic_rmw"


class KernelTest(WorkspaceTest):
    def simulate(self, kernel, *arguments, target="sm_80", status=0):
        return self.call(
            "tilec-sim", KERNELS, "-t", target, "--kernel", kernel, *arguments, status=status
        )

    def copy(self, view, *arguments, row=0, status=0):
        self.put(x=np.arange(2048, dtype=np.float32), y=np.zeros(256, np.float32))
        return self.simulate(
            "copy", f"x=x.npy:{view}", "y=y.npy", f"row={row}", *arguments, status=status
        )

    def count(self, view, at, by, *arguments, status=0):
        self.put(counts=np.zeros(3, np.int16))
        return self.simulate(
            "count", f"counts=counts.npy:{view}", f"at={at}", f"by={by}", *arguments, status=status
        )

    def matrices(self):
        return self.put(**{name: np.ones((64, 64), np.float16) for name in "abc"})

    def matmul_after(self, target, ops, *arguments):
        """Runs a matmul of ones whose threads first do `ops`."""
        ir = self.call("tilec", MATMUL, "-t", target, "--stop-after", "tidy").stdout
        edited = re.sub(r"(?m)^.* = simt.shared_memory ", lambda op: ops + op[0], ir, count=1)
        (self.folder / "ir.mlir").write_text(edited)
        return self.call(
            "tilec-sim", "ir.mlir", "--start-after", "tidy", *self.matrices(), *arguments
        )


class StatisticsTest(KernelTest):
    def test_the_share_of_each_sector_that_is_used(self):
        for stride, share in [(1, 100), (2, 50), (8, 12)]:
            with self.subTest(stride=stride):
                text = self.copy(f"0:1x256:0x{stride}", "--stats").stdout
                read = rf"global: \d+ accesses, {share}% of {1024 * stride} bytes used"
                self.assertSays(text, KERNELS, COPY_READ, read)
                written = r"global: \d+ accesses, 100% of 1024 bytes used"
                self.assertSays(text, KERNELS, COPY_WRITE, written)

    def test_asynchronous_copies_count(self):
        for target in ("sm_80", "sm_90a"):
            with self.subTest(target=target):
                # With multicast, the only tile's block would have a partner that repeats its reads.
                options = ["-t", target, "--disable-pass", "multicast", "--stats"]
                done = self.call("tilec-sim", MATMUL, *options, *self.matrices())
                moved = r"global: \d+ accesses, 100% of 8192 bytes used"
                self.assertSays(done.stdout, MATMUL, "transfer_read %a", moved)

    def test_exchanges_count(self):
        text = self.count("0:3:1", 0, 1, "--stats").stdout
        self.assertSays(text, KERNELS, ATOMIC, r"global: \d+ accesses, 12% of \d+ bytes used")

    def test_bank_conflicts(self):
        # The lanes of one warp write words that lie `apart` bytes apart.
        for apart, conflicts in [(4, 0), (8, 1), (128, 31), (132, 0)]:
            planted = f"""
                %start = simt.shared_memory
                %who = gpu.thread_id x
                %number = arith.index_cast %who : index to i32
                %none = arith.constant 0 : i32
                %apart = arith.constant {apart} : i32
                %lanes = arith.constant 32 : i32
                %first = arith.cmpi ult, %number, %lanes : i32
                %offset = arith.muli %number, %apart : i32
                %word = simt.address %start + %none + %offset + 0 : !llvm.ptr<3>, i32
                simt.store %word, %none if %first : !llvm.ptr<3>, i32 loc("planted":7:1)
                gpu.barrier
            """
            with self.subTest(apart=apart):
                done = self.matmul_after("sm_80", planted, "--stats")
                line = f"planted:7: shared: 1 accesses, {conflicts} bank conflicts\n"
                self.assertIn(line, done.stdout)

    def test_nothing_is_printed_unless_asked_for(self):
        self.assertEqual(self.copy("0:1x256:0x1").stdout, "")


class PrintTest(KernelTest):
    def test_each_iteration_prints_once(self):
        arguments = self.put(x=np.arange(6, dtype=np.float32).reshape(2, 3) / 4)
        values = "( ( 0, 0.25, 0.5 ), ( 0.75, 1, 1.25 ) )\n1.5\n-3\n"
        for target in ("sm_80", "sm_90a", "gfx942"):
            with self.subTest(target=target):
                done = self.simulate("show", *arguments, "half=1.5", "byte=-3", target=target)
                self.assertEqual(done.stdout, f"100% of block 0\n{values}100% of block 1\n{values}")


class RangeTest(KernelTest):
    def test_a_view(self):
        self.copy("8:2x256:512x1", "--save", "y=out.npy", row=1)
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), np.arange(520, 776))

    def test_a_row_past_the_last(self):
        text = self.copy("0:8x256:256x1", row=8, status=1).stderr
        error = (
            "error: out of bounds: thread 0 of block 0 touches 4 bytes at byte 8192 of x.npy, .*"
        )
        self.assertSays(text, KERNELS, COPY_READ, error)

    def test_an_index_that_runs_into_the_next_row(self):
        text = self.copy("0:8x255:255x1", status=1).stderr
        error = "error: out of bounds: an index leaves dimension 1 of %x, in thread 0 of block 0"
        self.assertSays(text, KERNELS, COPY_READ, error)

    def test_the_gap_between_the_rows_of_a_view(self):
        self.put(x=np.zeros(1024, np.float32), y=np.zeros(256, np.float32))
        command = ["tilec-sim", KERNELS, "-t", "sm_80", "--kernel", "run_on", "y=y.npy"]
        text = self.call(*command, "x=x.npy:0:2x255:512x1", status=1).stderr
        error = r"error: out of bounds: thread \d+ of block 0 touches byte 1020 of x.npy, which is "
        self.assertSays(text, KERNELS, "vector.gather", error + "in no argument's view")

    def test_a_narrow_atomic_may_share_its_word_with_what_is_outside(self):
        for view, at, want in [("1:2:1", 0, [15, 0]), ("1:2:1", 1, [0, 15])]:
            with self.subTest(at=at):
                self.count(view, at, 5, "--save", "counts=out.npy")
                self.assertEqual(np.load(self.folder / "out.npy").tolist(), want)

    def test_a_narrow_atomic_out_of_range(self):
        for view, at, by in [("1:2:1", -1, 5), ("0:3:1", 3, 5), ("0:3:1", 4, 0)]:
            with self.subTest(at=at):
                text = self.count(view, at, by, status=1).stderr
                self.assertSays(text, KERNELS, ATOMIC, "error: out of bounds: thread .*")

    def test_the_bounds_check_of_a_buffer_load(self):
        # The descriptor covers two words of ones. The load takes four, from `soffset` on.
        for soffset, options, inside in [(0, [], 2), (4, [], 2), (4, ["--check-soffset"], 1)]:
            planted = f"""
                %stride = arith.constant 0 : i16
                %size = arith.constant 8 : i64
                %none = arith.constant 0 : i32
                %soffset = arith.constant {soffset} : i32
                %buffer = rocdl.make.buffer.rsrc %arg0, %stride, %size, %none : <1> to <8>
                %words = rocdl.raw.ptr.buffer.load %buffer, %none, %soffset, %none : vector<4xi32>
            """
            for word in range(4):
                planted += f"""
                    %at{word} = arith.constant {word} : i32
                    %word{word} = llvm.extractelement %words[%at{word} : i32] : vector<4xi32>
                """
            planted += 'gpu.printf "%x %x %x %x\\n", %word0, %word1, %word2, %word3'
            planted += " : i32, i32, i32, i32\n"
            with self.subTest(soffset=soffset, options=options):
                lines = self.matmul_after("gfx942", planted, *options).stdout.splitlines()
                self.assertEqual(
                    set(lines), {" ".join(["3c003c00"] * inside + ["0"] * (4 - inside))}
                )


class BadInputTest(KernelTest):
    def test_vulkan_is_left_to_tilec_run(self):
        done = self.call("tilec-sim", MATMUL, "-t", "vulkan1.2", *self.matrices(), status=2)
        self.assertIn("tilec-run runs SPIR-V", done.stderr)

    def test_several_kernels_and_no_choice(self):
        done = self.call("tilec-sim", KERNELS, "-t", "sm_80", status=1)
        self.assertIn(
            "kernels.mlir has 4 kernels: choose among copy, count, show, run_on", done.stderr
        )

    def test_an_array_of_the_wrong_type(self):
        arguments = self.put(x=np.zeros((2, 3), np.float16))
        done = self.simulate("show", *arguments, "half=0", "byte=0", status=1)
        self.assertIn("it holds float16, and the kernel takes f32", done.stderr)

    def test_code_that_is_not_final(self):
        options = ["-t", "sm_80", "--disable-pass", "lower-abi"]
        done = self.call("tilec-sim", MATMUL, *options, *self.matrices(), status=1)
        self.assertIn("the pipeline must run lower-abi", done.stderr)


if __name__ == "__main__":
    unittest.main()
