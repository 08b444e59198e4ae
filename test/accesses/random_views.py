#!/usr/bin/env python3
"""Seeded random views and masks, read into a product, against NumPy's slices. Run with --help."""

import pathlib
import random
import tempfile

import numpy as np
from harness import Case, main, poison

ROWS, DEPTH, POINTS, SEEDS = 64, 32, 3, 40
VIEW = "!view"
TILE = f"vector<{ROWS}x{DEPTH}xf16>"
KERNEL = """
!a = memref<?x?x{width}xf16>
!view = memref<?x?xf16, strided<[{width}, 1], offset: ?>>
!acc = vector<64x32xf32>
func.func @read(%a: !a {{tile.align = 16}}, %w: memref<32x32xf16> {{tile.align = 16}},
                %c: memref<?x32xf32> {{tile.align = 16}}, %n: index) {{
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : !acc
  scf.forall (%p) in ({points}) {{
    {body}
    %y = vector.transfer_read %w[%c0, %c0], %pad : memref<32x32xf16>, vector<32x32xf16>
    %s = vector.contract {{iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
        affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
        affine_map<(m, n, k) -> (m, n)>]}} %x, %y, %zero : {tile}, vector<32x32xf16> into !acc
    %i = affine.apply affine_map<(p) -> (p * 64)>(%p)
    vector.transfer_write %s, %c[%i, %c0] : !acc, memref<?x32xf32>
  }}
  return
}}"""


class Program:
    """A value is its name, and what it is at each point of the grid."""

    def __init__(self, seed):
        self.choose, self.lines = random.Random(seed).choice, []
        self.point, self.scalar = ("%p", np.arange(POINTS)), ("%n", np.full(POINTS, 5))

    def define(self, text, worth):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", worth

    def number(self, x):
        return self.define(f"arith.constant {x} : index", np.full(POINTS, x))

    def apply(self, op, x, y):
        rule = dict(addi=np.add, subi=np.subtract, muli=np.multiply, minsi=np.minimum)
        worth = rule.get(op, np.maximum)(x[1], y[1])
        return self.define(f"arith.{op} {x[0]}, {y[0]} : index", worth)

    def start(self, size):
        """A multiple of 8 from 0 to `size`."""
        base = self.choose([self.point, self.point, self.scalar, self.number(self.choose([0, 1]))])
        start = self.apply("muli", base, self.number(self.choose([8, 16, 64])))
        return start if (start[1] <= size[1]).all() else self.number(0)

    def length(self, size, start):
        """Something that ends by `size`."""
        rest, most = self.apply("subi", size, start), self.number(self.choose([20, 32, 64, 70]))
        least = self.apply("minsi", rest, most)
        forms = [rest, least, self.apply("maxsi", least, self.number(0)), most, self.scalar]
        return self.choose([x for x in forms if (x[1] <= rest[1]).all()])

    def read(self, a):
        """Emits the read of %x, and gives the tile at each point."""
        sizes = [
            self.define(f"memref.dim %a, {self.number(dim)[0]} : !a", np.full(POINTS, a.shape[dim]))
            for dim in (1, 2)
        ]
        batch = self.choose([self.point, self.number(1)])
        source, kind, parts = "%a", "!a", [a[x] for x in batch[1]]
        for level in range(self.choose([1, 2, 3])):
            starts = [self.start(size) for size in sizes]
            sizes = [self.length(*pair) for pair in zip(sizes, starts, strict=True)]
            lists = [[x[0] for x in starts], [x[0] for x in sizes], ["1", "1"]]
            if not level:
                lists = [[x, *rest] for x, rest in zip((batch[0], "1", "1"), lists, strict=True)]
            place = " ".join(f"[{', '.join(x)}]" for x in lists)
            source, _ = self.define(f"memref.subview {source}{place} : {kind} to {VIEW}", None)
            kind, parts = VIEW, cut(parts, starts, sizes)
        starts = [self.start(size) for size in sizes]
        bounds, mask = [self.number(ROWS), self.number(DEPTH)], ""
        if self.choose([False, True]):
            bounds = [self.length(*pair) for pair in zip(sizes, starts, strict=True)]
            box = f"vector.create_mask {bounds[0][0]}, {bounds[1][0]} : vector<{ROWS}x{DEPTH}xi1>"
            promise = self.choose(["", " {in_bounds = [true, true]}"])
            mask = f", {self.define(box, None)[0]}{promise}"
        at = f"{source}[{starts[0][0]}, {starts[1][0]}]"
        self.lines.append(f"%x = vector.transfer_read {at}, %pad{mask} : {VIEW}, {TILE}")
        return [
            np.pad(x, [(0, ROWS), (0, DEPTH)])[:ROWS, :DEPTH] for x in cut(parts, starts, bounds)
        ]


def cut(parts, starts, sizes):
    (top, left), (height, width) = ([x[1] for x in pair] for pair in (starts, sizes))
    return [part[top[p] :, left[p] :][: height[p], : width[p]] for p, part in enumerate(parts)]


def case(seed, folder):
    program, rng = Program(seed), np.random.default_rng(seed)
    a = rng.integers(1, 100, (POINTS, program.choose([150, 400]), 136)).astype("f2")
    c = np.concatenate(program.read(a))
    source = folder / f"{seed}.mlir"
    parts = dict(width=program.choose(["?", 136]), points=POINTS, tile=TILE)
    source.write_text(KERNEL.format(body="\n    ".join(program.lines), **parts))
    arguments = dict(a=a, w=np.eye(DEPTH, dtype="f2"), c=poison(c.shape, "f4"), n=5)
    return Case(f"seed_{seed}", source, "read", lambda _: (arguments, dict(c=c)), tolerance=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main([case(seed, pathlib.Path(scratch)) for seed in range(SEEDS)])
