#!/usr/bin/env python3
"""Each spelling of an access takes the paths that the plain one does."""

import collections
import re
import unittest

import bounds
import gathers
import numpy as np
import scalar_grids
import spellings
from workspace import WorkspaceTest, line_of

# The instructions that move tiles and multiply them, on NVIDIA's chips.
TILE_INSTRUCTIONS = (
    r"\b(?:cp\.async|wgmma|mma|ldmatrix|stmatrix|[ls][dt]\.(?:global|shared))[\w.:]*"
)


class PathTest(WorkspaceTest):
    def compile(self, source, kernel, target, *defines):
        """Gives what --explain says, and how often each of those instructions is in the PTX."""
        flags = ["-t", target, "--kernel", kernel, "--explain", "-o", "kernel.ptx"]
        said = self.call("tilec", source, *flags, *(f"-D{x}" for x in defines)).stdout
        ptx = (self.folder / "kernel.ptx").read_text()
        return said, collections.Counter(re.findall(TILE_INSTRUCTIONS, ptx))


class Spellings(PathTest):
    def summary(self, kernel, target, *defines):
        said, instructions = self.compile(spellings.SOURCE, kernel, target, *defines)
        choices = re.findall(
            r": ((?:schedule|read|write|product|grid|slower|conversion)\b.*)", said
        )
        # A batch or a head is one more dimension of a tensor map. Single elements move only at a
        # ragged edge, which a spelling may know that it does not have.
        names = {re.sub(r"\.\dd\b", "", name) for name in instructions}
        return sorted(choices), {name for name in names if not re.match(r"(ld|st)\.", name)}

    def check(self, target, *defines):
        plain = self.summary("plain", target, *defines)
        self.assertFalse([choice for choice in plain[0] if choice.startswith("slower")])
        for kernel in spellings.KERNELS:
            with self.subTest(kernel):
                self.assertEqual(self.summary(kernel, target, *defines), plain)

    def test_hopper(self):
        self.check("sm_90a", "BM=128", "BN=128", "BK=64")

    def test_ampere(self):
        self.check("sm_80")

    def test_views_that_cut_tiles_short_keep_the_tensor_engine(self):
        for kernel in "short_view", "short_write", "paged", "padded_pages":
            with self.subTest(kernel):
                said, _ = self.compile(bounds.SOURCE, kernel, "sm_90a")
                self.assertEqual(said.count("route = tensor"), 3, said)
                self.assertNotIn("slower", said)


class Gathers(PathTest):
    def test_a_producer_copies_gathered_operands(self):
        for kernel in "listed", "windows", "pages":
            with self.subTest(kernel):
                said, instructions = self.compile(gathers.SOURCE, kernel, "sm_90a")
                self.assertIn("<route = threads, stages = 8, role = 1", said)
                self.assertIn("cp.async.cg.shared.global", instructions)

    def test_a_window_moves_by_one_scalar(self):
        flags = ["-t", "sm_90a", "--kernel", "windows", "--stop-after", "normalize"]
        loop = self.call("tilec", gathers.SOURCE, *flags).stdout.partition("scf.for")[2]
        self.assertNotRegex(loop, r"arith.muli .* : vector")


class Atomics(PathTest):
    def test_only_an_aligned_tile_needs_a_newer_driver_for_wide_adds(self):
        source = gathers.SOURCE.parents[1] / "chips" / "kernels" / "atomic_add.mlir"
        for align, is_wide, version in (16, True, "8.1"), (4, False, "8.0"):
            self.compile(source, "by_tiles", "sm_90a", f"ALIGN={align}")
            ptx = (self.folder / "kernel.ptx").read_text()
            self.assertEqual(".add.v4.f32" in ptx, is_wide)
            self.assertIn(f".version {version}", ptx)


class ScalarGrids(PathTest):
    def test_threads_share_the_iterations(self):
        for kernel in sorted({case.kernel for case in scalar_grids.CASES}):
            with self.subTest(kernel):
                said, _ = self.compile(scalar_grids.SOURCE, kernel, "sm_80")
                self.assertIn("of its scalar iterations", said)

    def test_copies_are_wide(self):
        for kernel in "copy", "copy_matrix", "copy_flat", "transpose":
            with self.subTest(kernel):
                said, _ = self.compile(scalar_grids.SOURCE, kernel, "sm_80", "T=f16")
                self.assertIn("read: 16 bytes at a time", said)
                self.assertIn("write: 16 bytes at a time", said)

    def test_the_simulator_reports_an_index_that_leaves_its_row(self):
        arguments = self.put(x=np.zeros((9, 8), "f4"), y=np.zeros((4, 12), "f4"))
        source = scalar_grids.SOURCE
        flags = ["-t", "sm_80", "--kernel", "copy_matrix"]
        said = self.call("tilec-sim", source, *flags, *arguments, status=1).stderr
        line = line_of(source, "memref.load %x[%i, %j]")
        self.assertRegex(said, rf":{line}:.*an index leaves dimension 1 of %x")


if __name__ == "__main__":
    unittest.main()
