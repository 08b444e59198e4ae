#!/usr/bin/python3
"""Plants each misuse of tensor memory in compiled IR, and reads tilec-sim's report of it."""

import unittest

import numpy as np
from simulator.test_reports import (
    KERNEL,
    NO_ROLES,
    NO_VARIANTS,
    PRODUCT,
    THREAD,
    PlantedFaultTest,
    drop,
    replace,
)
from workspace import MATMUL

CELL = r"column (\d+) of lane (\d+) of tensor memory"
NO_WAIT = "a wait, a tcgen05.fence::before_thread_sync or a barrier is missing"
NO_FENCE = "there is no tcgen05.fence::after_thread_sync"


def with_constant(op, place, value):
    """Gives each such op a constant i32 in place of the operand that `place` matches."""

    def edit(match):
        name = f"%planted{match.start()}"
        return f"{name} = arith.constant {value} : i32\n{match['head']}{name}"

    return replace(rf"^(?P<head>.*nvvm.tcgen05.{op} {place})%\w+", edit)


class Misuse(PlantedFaultTest):
    def plant(self, edit, *flags):
        return self.report("sm_100a", edit, NO_VARIANTS, *flags)

    def assertRace(self, text, later, reason, earlier):
        self.assertError(
            text, later[0], f"race on {CELL}: this {later[1]} by {THREAD} may overtake .*"
        )
        self.assertNote(text, earlier[0], f"{reason} between this {earlier[1]} by {THREAD} and it")

    def test_a_load_with_no_fence_after_its_wait(self):
        text = self.plant(drop("nvvm.tcgen05.fence <after>"))
        self.assertRace(
            text, (PRODUCT, "asynchronous read"), NO_FENCE, (PRODUCT, "asynchronous write")
        )

    def test_an_arrival_in_place_of_a_commit(self):
        arrival = replace(r"nvvm.tcgen05.commit", "nvvm.mbarrier.arrive")
        self.assertRegex(self.plant(arrival), "race on .* memory: this asynchronous")

    def test_cells_that_are_freed_under_a_load(self):
        for op in "nvvm.tcgen05.wait <load>", "nvvm.tcgen05.fence <before>":
            text = self.plant(drop(op), NO_ROLES)
            self.assertRace(text, (KERNEL, "write"), NO_WAIT, (PRODUCT, "asynchronous read"))

    def test_sums_that_nothing_has_written(self):
        def edit(match):
            return f"%always{match.start()} = arith.constant true\n{match[1]}%always{match.start()}"

        text = self.plant(replace(r"^(.*tcgen05.mma (?:%\w+, ){4})%\w+", edit))
        self.assertError(
            text, PRODUCT, f"uninitialised: this asynchronous read by {THREAD} takes {CELL}, .*"
        )

    def test_a_leak(self):
        text = self.plant(drop("nvvm.tcgen05.dealloc"))
        self.assertError(
            text, KERNEL, r"leak: block 0 ends, and has not freed these \d+ columns .*"
        )

    def test_bad_sizes(self):
        self.assertIn("no power of two", self.plant(with_constant("alloc", r"%\w+, ", 96)))
        self.assertIn("not one allocation", self.plant(with_constant("dealloc", r"%\w+, ", 32)))
        text = self.plant(with_constant("alloc", r"%\w+, ", 32))
        self.assertError(text, PRODUCT, "out of bounds: .* which block 0 has not allocated")

    def test_an_allocation_after_the_last(self):
        swapped = replace(r"^(.*tcgen05.alloc .*\n)(.*relinquish.*\n)", r"\2\1")
        self.assertIn("given up the right", self.plant(swapped))

    def test_a_warp_outside_its_quarter(self):
        def edit(match):
            lanes, moved = f"%lanes{match.start()}", f"%moved{match.start()}"
            return (
                f"{lanes} = arith.constant {32 << 16} : i32\n"
                f"{moved} = arith.xori {match['address']}, {lanes} : i32\n"
                f"{match['head']}{moved}"
            )

        pointer = r"^(?P<head>.*llvm.inttoptr )(?P<address>%\w+)(?=.*\n.*tcgen05.ld)"
        text = self.plant(replace(pointer, edit))
        found = self.assertError(
            text, PRODUCT, rf"out of bounds: {THREAD} takes lane (\d+) .* reaches only (\d+) to \d+"
        )
        self.assertEqual(found[1], found[2] ^ 32)

    def test_bad_descriptors(self):
        plain = 4 << 24 | 8 << 17 | 1 << 16 | 1 << 4
        for bits, rule in (
            (plain + (2 << 24), "no instruction has those rows"),
            (plain + (32 << 17), "no instruction has those columns"),
            (plain + (1 << 4), "its sums are not of 32 bits of that kind"),
        ):
            text = self.plant(with_constant("mma", r"(%\w+, ){3}", bits))
            self.assertError(text, PRODUCT, f"bad descriptor: .*, but {rule}")

    def test_a_pair_in_a_cluster_of_one(self):
        paired = r"\g<0> {group = #nvvm.cta_group<cta_2>}"
        text = self.plant(replace("nvvm.tcgen05.relinquish_alloc_permit", paired))
        self.assertError(
            text, KERNEL, f"out of bounds: {THREAD} names a pair of blocks, in a cluster of 1"
        )

    def test_a_pair_that_allocates_before_it_has_met(self):
        flags = ["-t", "sm_100a", NO_VARIANTS, "--stop-after", "tidy"]
        ir = self.call("tilec", MATMUL, *flags).stdout
        self.write("ir.mlir", drop("nvvm.cluster.wait")(ir))
        arrays = self.put(**{name: np.ones((128, 128), "f2") for name in "abc"})
        text = self.call("tilec-sim", "ir.mlir", "--start-after", "tidy", *arrays, status=1).stderr
        self.assertError(
            text, KERNEL, "bad allocation: .* no barrier shows that the other has started"
        )


if __name__ == "__main__":
    unittest.main()
