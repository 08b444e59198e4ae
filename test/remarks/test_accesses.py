#!/usr/bin/env python3
"""Each remark on reads and writes appears, and its remedy leads to the fast path."""

import dataclasses
import unittest

from workspace import WorkspaceTest

WIDE = "read: 16 bytes at a time"
TENSOR = "route = tensor"


@dataclasses.dataclass
class Case:
    source: str
    remedy: dict  # What to replace in the source, and with what.
    fast: str  # What --explain says once more after that.
    target: str = "sm_90a"


def copy(read, memref="memref<?x?xf32>", align=16, tile="16x64"):
    """A kernel that writes out the tile that `read` gives."""
    return f"""
!x = {memref}
!tile = vector<{tile}xf32>
func.func @copy(%x: !x {{tile.align = {align}}},
                %y: memref<?x?xf32> {{tile.align = 16}}, %n: index) {{
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (%n) {{
    {read}
    vector.transfer_write %t, %y[%i, %c0] : !tile, memref<?x?xf32>
  }}
  return
}}"""


def product(read, memref="memref<?x?xf16>", depth=32, prefix=""):
    """A kernel that multiplies the tile that `read` gives."""
    return f"""{prefix}
!x = {memref}
!tile = vector<64x{depth}xf16>
!mask = vector<64x{depth}xi1>
!index = vector<64x{depth}xindex>
!sum = vector<64x64xf32>
func.func @product(%x: !x {{tile.align = 16}}, %w: memref<?x?xf16> {{tile.align = 16}},
                   %y: memref<?x?xf32> {{tile.align = 16}}, %ends: memref<?xindex>, %n: index) {{
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %none = arith.constant dense<0.0> : !tile
  %zero = arith.constant dense<0.0> : !sum
  scf.forall (%i) = (0) to (%n) step (64) {{
    {read}
    %u = vector.transfer_read %w[%c0, %c0], %pad : memref<?x?xf16>, !tile
    %s = vector.contract {{iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
        affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
        affine_map<(m, n, k) -> (m, n)>]}} %t, %u, %zero : !tile, !tile into !sum
    vector.transfer_write %s, %y[%i, %c0] : !sum, memref<?x?xf32>
  }}
  return
}}"""


READ = "%t = vector.transfer_read %x[%i, %c0], %pad : !x, !tile"

SHIFTED = """%j = arith.addi %n, %c64 : index
    %t = vector.transfer_read %x[%i, %j], %pad : !x, !tile"""

GATHER = """%step = vector.step : vector<1024xindex>
    %start = arith.muli %i, %c64 : index
    %starts = vector.broadcast %start : index to vector<1024xindex>
    %places = arith.xori %step, %starts : vector<1024xindex>
    %all = arith.constant dense<true> : vector<1024xi1>
    %none = arith.constant dense<0.0> : !tile
    %t = vector.gather %x[%c0, %c0] [%places], %all, %none
        : !x, vector<1024xindex>, vector<1024xi1>, !tile into !tile"""

CONSTANT = """%table = memref.get_global @table : !x
    %t = vector.transfer_read %table[%i, %c0], %pad : !x, !tile"""
TABLE = 'memref.global "private" constant @table : memref<64x32xf16> = dense<1.0>'

MASKED = """%step = vector.step : vector<32xindex>
    %columns = vector.broadcast %step : vector<32xindex> to !index
    %bound = vector.broadcast %n : index to !index
    %inside = arith.cmpi ne, %columns, %bound : !index
    %t = vector.transfer_read %x[%i, %c0], %pad, %inside : !x, !tile"""

ROWS = """%down = vector.step : vector<64xindex>
    %read = vector.load %ends[%i] : memref<?xindex>, vector<64xindex>
    %wide = vector.broadcast %read : vector<64xindex> to vector<32x64xindex>
    %rows = vector.transpose %wide, [1, 0] : vector<32x64xindex> to !index
    %pitch = arith.constant dense<32> : !index
    %starts = arith.muli %rows, %pitch : !index
    %across = vector.step : vector<32xindex>
    %columns = vector.broadcast %across : vector<32xindex> to !index
    %places = arith.addi %starts, %columns : !index
    %all = arith.constant dense<true> : !mask
    %t = vector.gather %x[%i, %c0] [%places], %all, %none : !x, !index, !mask, !tile into !tile"""

RANK_SIX = "%t = vector.transfer_read %x[%n, %n, %n, %n, %i, %c0], %pad : !x, !tile"

VIEW = """%end = memref.load %ends[%i] : memref<?xindex>
    %v = memref.subview %x[0, 0] [%end, 32] [1, 1] : !x to memref<?x32xf16, strided<[?, 1]>>
    %t = vector.transfer_read %v[%i, %c0], %pad : memref<?x32xf16, strided<[?, 1]>>, !tile"""

ATOMICS = """
func.func @add(%x: memref<?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %one = arith.constant 1 : i32
  scf.forall (%i) in (1) {
    scf.for %j = %c0 to %n step %c1 {
      %old = memref.atomic_rmw addi %one, %x[%j] : (i32, memref<?xi32>) -> i32
    }
  }
  return
}"""

HELPER = """
func.func private @twice(%v: f32) -> f32 attributes {no_inline} {
  %sum = arith.addf %v, %v : f32
  return %sum : f32
}
func.func @double(%x: memref<?xf32> {tile.align = 16}, %n: index) {
  scf.forall (%i) in (%n) {
    %v = memref.load %x[%i] : memref<?xf32>
    %w = func.call @twice(%v) : (f32) -> f32
    memref.store %w, %x[%i] : memref<?xf32>
  }
  return
}"""

CASES = {
    "unaligned-memref": Case(copy(READ, align=4), {"align = 4": "align = 16"}, WIDE),
    "unaligned-index": Case(copy(SHIFTED), {"addi": "muli"}, WIDE),
    "unaligned-stride": Case(
        copy(READ, "memref<?x66xf32>", align=8),
        {"?x66xf32": "?x66xf32, strided<[68, 1]>", "align = 8": "align = 16"},
        WIDE,
    ),
    "tile-width": Case(copy(READ, tile="512x2"), {"512x2": "512x4"}, WIDE),
    "no-unit-stride": Case(copy(READ, "memref<?x?xf32, strided<[?, ?]>>"), {"?]>": "1]>"}, WIDE),
    "scattered-indices": Case(copy(GATHER, tile="1024"), {"xori": "addi"}, WIDE),
    "not-global": Case(
        product(CONSTANT, "memref<64x32xf16>", prefix=TABLE), {"%table[": "%x["}, TENSOR
    ),
    "masked-copy": Case(product(MASKED), {"cmpi ne": "cmpi slt"}, TENSOR),
    "gathered-copy": Case(product(ROWS), {ROWS: READ}, TENSOR),
    "tma-tile-shape": Case(product(READ, depth=8), {"64x8x": "64x16x"}, TENSOR),
    "tma-memref-shape": Case(
        product(RANK_SIX, "memref<?x?x?x?x?x?xf16>"),
        {"?x?x?x?x?x?x": "?x?x?x?x?x", "%x[%n, ": "%x["},
        TENSOR,
    ),
    "varying-view": Case(product(VIEW), {"[%end, 32]": "[%n, 32]"}, TENSOR),
    "serial-atomic": Case(ATOMICS, {"to %n": "to %c256"}, "layout of 256"),
    "serial-grid": Case(HELPER, {" attributes {no_inline}": ""}, "of its scalar iterations"),
}


class Remedies(WorkspaceTest):
    def explain(self, source, target):
        path = self.write("kernel.mlir", source)
        return self.call("tilec", path, "-t", target, "--explain", "-o", "object").stdout

    def test_each_remedy_leads_to_the_fast_path(self):
        for name, case in CASES.items():
            with self.subTest(name):
                before = self.explain(case.source, case.target)
                self.assertIn(f"[{name}]", before)
                mended = case.source
                for old, new in case.remedy.items():
                    self.assertIn(old, mended)
                    mended = mended.replace(old, new)
                after = self.explain(mended, case.target)
                self.assertNotIn("slower", after)
                self.assertGreater(after.count(case.fast), before.count(case.fast), after)


if __name__ == "__main__":
    unittest.main()
