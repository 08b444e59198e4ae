"""Plants each kind of fault in compiled IR, and reads tilec-sim's report of it.

The edits find ops by name, so that they outlast changes in the generated code.
"""

import re
import unittest

import numpy as np
from workspace import MATMUL, WorkspaceTest

# Lines of the sources.
KERNEL, LOOP, PRODUCT = "func.func", "scf.for ", "vector.contract"
READ_A, READ_B, WRITE_C = "transfer_read %a", "transfer_read %b", "transfer_write"

THREAD = r"thread (\d+) of block 0"
SHARED = r"byte (\d+) of shared memory"
GLOBAL_SPACE, SHARED_SPACE = 1, 3

NO_ROLES = "--disable-pass=specialize-warps"
NO_PAIRS = "--disable-pass=multicast"
NO_TEAMS = "--disable-pass=take-turns"
NO_VARIANTS = "--disable-pass=add-variants"
NO_TENSOR_STORES = "--disable-pass=store-async"


def replace(pattern, replacement, count=0):
    def edit(ir):
        edited, made = re.subn(pattern, replacement, ir, count=count, flags=re.MULTILINE)
        assert made, f"the IR has nothing like {pattern}"
        return edited

    return edit


def drop(op, count=0):
    """Removes such ops, which have no result: all, or the first `count`."""
    return replace(rf"^ *{re.escape(op)} .*\n", "", count)


def shift(op, space, by):
    """Adds `by` bytes to the first operand of each such op, if it points into `space`."""
    pointer = f"!llvm.ptr<{space}>"
    offset = "i32" if space == SHARED_SPACE else "index"

    def shifted(match):
        zero, moved = f"%zero{match.start()}", f"%moved{match.start()}"
        return (
            f"{zero} = arith.constant 0 : {offset}\n"
            f"{moved} = simt.address {match['address']} + {zero} + {zero} + {by}"
            f" : {pointer}, {offset}\n{match['op']} {moved}"
        )

    return replace(
        rf"^(?P<op>.*\b{re.escape(op)}) (?P<address>%[\w#]+)(?=[ ,].*: \(?{pointer})", shifted
    )


def only_below(threads, op):
    """Lets only the first threads reach the first such op, which has no result."""
    return replace(
        rf"^ *{re.escape(op)} .*$",
        f"%who = gpu.thread_id x\n%few = arith.constant {threads} : index\n"
        "%chosen = arith.cmpi ult, %who, %few : index\nscf.if %chosen {\n\\g<0>\n}",
        count=1,
    )


def at_the_start(*ops):
    """Adds ops and a barrier, at the kernel's line. %start is the start of shared memory."""

    def added(match):
        lines = ["%start = simt.shared_memory", *ops, "gpu.barrier"]
        return "".join(f"{line} {match['place']}\n" for line in lines) + match[0]

    return replace(r"^.* = simt.shared_memory (?P<place>loc.*)$", added, count=1)


class PlantedFaultTest(WorkspaceTest):
    def report(self, target, edit, *flags, stages=3, columns=64):
        """What tilec-sim says of a matmul after `edit`. Before it, the matmul must be right."""
        rng = np.random.default_rng(0)
        shapes = (64, 256), (256, columns)
        a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in shapes)
        arguments = self.put(a=a, b=b, c=np.zeros((64, columns), np.float16))
        tiles = ["-DBM=64", f"-DBN={columns}", "-DBK=32"]
        options = ["-t", target, *tiles, f"-DSTAGES={stages}", *flags, "--stop-after", "tidy"]
        ir = self.call("tilec", MATMUL, *options).stdout
        simulate = ["tilec-sim", "ir.mlir", "--start-after", "tidy", *arguments, "--save", "c=out"]

        (self.folder / "ir.mlir").write_text(ir)
        self.assertEqual(self.call(*simulate).stderr, "")
        np.testing.assert_array_equal(np.load(self.folder / "out"), np.float32(a) @ b)
        (self.folder / "out").unlink()

        (self.folder / "ir.mlir").write_text(edit(ir))
        text = self.call(*simulate, status=1).stderr
        self.assertFalse((self.folder / "out").exists())
        return text

    def assertError(self, text, place, pattern):
        return self.assertSays(text, MATMUL, place, f"error: {pattern}")

    def assertNote(self, text, place, pattern):
        return self.assertSays(text, MATMUL, place, f"note: {pattern}")


class RaceTest(PlantedFaultTest):
    NO_BARRIER = "there is no barrier"
    NO_WAIT = "a wait or a barrier is missing"

    def assertRace(self, text, later, reason, earlier):
        """An access is its line and its kind. Gives the byte, and the two accesses' threads."""
        byte, second = self.assertError(
            text, later[0], f"race on {SHARED}: this {later[1]} by {THREAD} may overtake .*"
        )
        (first,) = self.assertNote(
            text, earlier[0], f"{reason} between this {earlier[1]} by {THREAD} and it"
        )
        return byte, second, first

    def test_a_read_after_a_write_names_both_threads_and_the_byte(self):
        # The lanes run in order, so the read gets the right value, and only the clocks can object.
        planted = at_the_start(
            "%who = gpu.thread_id x",
            "%five = arith.constant 5 : index",
            "%writes = arith.cmpi eq, %who, %five : index",
            "%reads = arith.cmpi ugt, %who, %five : index",
            "%none = arith.constant 0 : i32",
            "%word = simt.address %start + %none + %none + 72 : !llvm.ptr<3>, i32",
            "simt.store %word, %none if %writes : !llvm.ptr<3>, i32",
            "%got = simt.load %word if %reads else %none : i32 : !llvm.ptr<3> -> i32",
        )
        text = self.report("sm_80", planted)
        found = self.assertRace(text, (KERNEL, "read"), self.NO_BARRIER, (KERNEL, "write"))
        self.assertEqual(found, (72, 6, 5))

    def test_two_writes(self):
        planted = at_the_start(
            "%none = arith.constant 0 : i32", "simt.store %start, %none : !llvm.ptr<3>, i32"
        )
        text = self.report("gfx942", planted)
        found = self.assertRace(text, (KERNEL, "write"), self.NO_BARRIER, (KERNEL, "write"))
        self.assertEqual(found, (0, 1, 0))

    def test_no_barrier_before_a_buffer_is_written_again(self):
        text = self.report("gfx942", drop("gpu.barrier", count=1), stages=1)
        _, writer, reader = self.assertRace(
            text, (READ_A, "write"), self.NO_BARRIER, (PRODUCT, "read")
        )
        self.assertNotEqual(writer, reader)

    def assertReadsEarly(self, text, kind):
        return self.assertRace(text, (PRODUCT, kind), self.NO_WAIT, (READ_A, "asynchronous write"))

    def test_no_wait_for_cp_async(self):
        self.assertReadsEarly(self.report("sm_80", drop("nvvm.cp.async.wait.group")), "read")

    def test_a_wait_that_leaves_one_group_too_many(self):
        one_more = replace(r"(?<=cp.async.wait.group )\d+", lambda groups: f"{int(groups[0]) + 1}")
        self.assertReadsEarly(self.report("sm_80", one_more), "read")

    def test_a_wait_covers_only_the_threads_own_copies(self):
        _, reader, writer = self.assertReadsEarly(self.report("sm_80", drop("gpu.barrier")), "read")
        self.assertNotEqual(reader, writer)

    def test_no_wait_for_tma(self):
        text = self.report("sm_90a", drop("nvvm.mbarrier.try_wait.parity"), NO_ROLES)
        self.assertReadsEarly(text, "asynchronous read")

    def test_tma_overwrites_what_wgmma_still_reads(self):
        for flag in NO_ROLES, NO_PAIRS:
            text = self.report("sm_90a", replace(r"(?<=hopper.wait pending )\d+", "7"), flag)
            self.assertRace(
                text, (READ_A, "asynchronous write"), self.NO_WAIT, (PRODUCT, "asynchronous read")
            )

    def test_no_proxy_fence(self):
        # TMA cannot take unaligned operands, so threads write them.
        text = self.report("sm_90a", drop("nvvm.fence.proxy"), "-DALIGN=2", NO_VARIANTS)
        self.assertRace(
            text, (PRODUCT, "asynchronous read"), "there is no proxy fence", (READ_A, "write")
        )

    def test_a_product_that_outlives_its_block(self):
        # Without the stores, nothing races with the product before the end.
        early = replace(r"(?<=hopper.wait pending )0", "1")
        flags = NO_ROLES, NO_TENSOR_STORES
        text = self.report("sm_90a", lambda ir: drop("simt.store")(early(ir)), *flags)
        self.assertError(text, PRODUCT, f"missing wait: {THREAD} ends, and has not waited .*")


class AddressTest(PlantedFaultTest):
    def test_past_the_end_of_an_array(self):
        text = self.report("sm_80", shift("simt.store", GLOBAL_SPACE, 16))
        _, _, byte = self.assertError(
            text,
            WRITE_C,
            rf"out of bounds: {THREAD} touches (\d+) bytes at byte (\d+) of c.npy, which has 8192",
        )
        self.assertIn(byte, range(8192, 8192 + 16))

    def test_before_the_start_of_an_array(self):
        text = self.report("sm_80", shift("simt.store", GLOBAL_SPACE, -16))
        _, byte = self.assertError(
            text, WRITE_C, rf"out of bounds: {THREAD} touches \d+ bytes at byte (-\d+) of c.npy, .*"
        )
        self.assertIn(byte, range(-16, 0))

    def test_past_the_end_of_shared_memory(self):
        text = self.report("sm_80", shift("nvvm.ldmatrix", SHARED_SPACE, 1 << 18))
        _, byte, size = self.assertError(
            text,
            PRODUCT,
            rf"out of bounds: this read by {THREAD} takes 16 bytes at {SHARED}, which has (\d+)",
        )
        self.assertIn(byte - (1 << 18), range(size))

    def test_misaligned_in_an_array(self):
        text = self.report("sm_80", shift("simt.store", GLOBAL_SPACE, 1))
        _, byte, alignment = self.assertError(
            text,
            WRITE_C,
            rf"misaligned: {THREAD} touches byte (\d+) of c.npy, and needs a multiple of (\d+)",
        )
        self.assertEqual(byte % alignment, 1)

    def test_misaligned_in_shared_memory(self):
        text = self.report("sm_80", shift("nvvm.ldmatrix", SHARED_SPACE, 8))
        _, byte = self.assertError(
            text,
            PRODUCT,
            f"misaligned: this read by {THREAD} is at {SHARED}, and needs a multiple of 16",
        )
        self.assertEqual(byte % 16, 8)


class UninitialisedTest(PlantedFaultTest):
    def assertUninitialised(self, text, place):
        pattern = f"uninitialised: this read by {THREAD} takes {SHARED}, which nothing has written"
        return self.assertError(text, place, pattern)

    def test_operands_that_were_never_copied(self):
        self.assertUninitialised(self.report("sm_80", drop("nvvm.cp.async.shared.global")), PRODUCT)

    def test_an_mbarrier_that_was_never_made(self):
        self.assertUninitialised(self.report("sm_90a", drop("nvvm.mbarrier.init"), NO_ROLES), LOOP)

    def test_each_byte_counts(self):
        planted = at_the_start(
            "%half = arith.constant 0 : i16",
            "simt.store %start, %half : !llvm.ptr<3>, i16",
            "%got = simt.load %start : !llvm.ptr<3> -> i32",
        )
        self.assertEqual(self.assertUninitialised(self.report("gfx942", planted), KERNEL), (0, 2))


class StandstillTest(PlantedFaultTest):
    def assertDeadlock(self, text):
        self.assertError(
            text, LOOP, r"deadlock: threads \d+ to \d+ of block 0 can never go on from here"
        )

    def test_an_mbarrier_with_no_arrival(self):
        self.assertDeadlock(self.report("sm_90a", drop("nvvm.mbarrier.arrive"), NO_ROLES))

    def test_bytes_that_never_come(self):
        twice = replace(r"^ *nvvm.mbarrier.expect_tx .*\n", r"\g<0>\g<0>")
        self.assertDeadlock(self.report("sm_90a", twice, NO_ROLES))

    def test_a_barrier_that_only_one_wave_reaches(self):
        text = self.report("gfx942", only_below(64, "gpu.barrier"), stages=1)
        self.assertError(
            text, READ_A, "divergent barrier: threads 0 to 63 of block 0 can never go on from here"
        )
        self.assertNote(text, PRODUCT, r"threads 64 to \d+ of block 0 stopped here")

    def test_a_warp_that_is_only_half_there(self):
        planted = at_the_start("%all = arith.constant -1 : i32", "nvvm.bar.warp.sync %all : i32")
        text = self.report("sm_80", lambda ir: only_below(16, "nvvm.bar.warp.sync")(planted(ir)))
        self.assertError(text, KERNEL, "divergent warp: threads 0 to 15 of block 0 can never .*")


class RolesTest(PlantedFaultTest):
    """The consumers' code comes first in the IR, and the producer is thread 128."""

    RACE = rf"race on {SHARED}: this %s by thread (\d+) of block (\d+) may overtake .*"

    def test_no_release(self):
        text = self.report("sm_90a", drop("nvvm.mbarrier.arrive", count=1), NO_PAIRS, NO_TEAMS)
        self.assertError(text, READ_A, "deadlock: threads 0 to 127 of block 0 can never go on .*")
        self.assertNote(text, READ_A, "thread 128 of block 0 stopped here")

    def test_a_producer_that_does_not_wait_for_the_release(self):
        edit = drop("nvvm.mbarrier.try_wait.parity", count=1)  # The producer's code comes first.
        text = self.report("sm_90a", edit, NO_PAIRS, NO_TEAMS)
        _, thread, _ = self.assertError(text, READ_A, self.RACE % "asynchronous write")
        self.assertEqual(thread, 128)

    def test_an_arrival_after_a_phase_that_nothing_waited_for(self):
        planted = at_the_start(
            "%once = arith.constant 1 : i32",
            "nvvm.mbarrier.init %start, %once : !llvm.ptr<3>, i32",
            *["nvvm.mbarrier.arrive %start : !llvm.ptr<3>"] * 2,
        )
        self.assertError(
            self.report("sm_90a", planted),
            KERNEL,
            f"race on an mbarrier: {THREAD} arrives before any wait has seen phase 0 end",
        )

    def test_no_wait_before_a_stores_buffer_is_written_again(self):
        # Three boxes take turns in two slots.
        no_wait = replace(r"(?<=bulk.wait_group )1", "2")
        text = self.report("sm_90a", no_wait, columns=192)
        self.assertError(text, WRITE_C, self.RACE % "write")
        self.assertNote(text, WRITE_C, "a wait .* is missing between this asynchronous read .*")

    def test_a_store_that_outlives_its_block(self):
        text = self.report("sm_90a", drop("nvvm.cp.async.bulk.wait_group"))
        self.assertError(text, WRITE_C, "missing wait: .*")

    def test_no_proxy_fence_before_a_store(self):
        text = self.report("sm_90a", drop("nvvm.fence.proxy"))
        self.assertError(text, WRITE_C, self.RACE % "asynchronous read")
        self.assertNote(text, WRITE_C, "there is no proxy fence between this write .*")

    def test_no_cluster_barrier(self):
        # With the block's own barrier in its place, only the partner's mbarriers are unsafe.
        own = replace(r"nvvm.cluster.wait {aligned}", "gpu.barrier")
        # Only tiles this large are multicast.
        edit = drop("nvvm.cluster.arrive")
        text = self.report("sm_90a", lambda ir: own(edit(ir)), NO_TEAMS, columns=256)
        self.assertError(text, READ_B, "(?:race on|uninitialised:) .*")


class ModelTest(PlantedFaultTest):
    def test_an_op_with_no_model(self):
        text = self.report("sm_90a", at_the_start("nvvm.pmevent id = 1"))
        self.assertError(text, KERNEL, "tilec-sim has no model of nvvm.pmevent; .*")

    def test_a_form_with_no_model(self):
        planted = at_the_start(
            "%lanes = arith.constant 255 : i32", "nvvm.bar.warp.sync %lanes : i32"
        )
        self.assertError(
            self.report("sm_80", planted),
            KERNEL,
            "tilec-sim has no model of nvvm.bar.warp.sync with a part of the warp",
        )


if __name__ == "__main__":
    unittest.main()
