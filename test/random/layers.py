#!/usr/bin/env python3
"""Random loops of products, at the sizes that the newer chips' schedules serve, against NumPy.

Stock MLIR is too slow on such tiles, so fuzz.py seldom has them. A kernel here takes one of each:
a way to read its left operand, a loop body, and an epilogue. All values are small whole numbers.

The mode `reach` fails unless the kernels get every schedule. The others are those of conform.py.
"""

import argparse
import collections
import pathlib
import random
import sys
import tempfile

import harness
import numpy as np

# What --explain says of each schedule.
HOPPER = {
    "teams": "teams = 2",
    "teams of two warpgroups": "<warps = 8, registers = 112, teams = 2>",
    "three consumer warpgroups": "<warps = 12",
    "a producer that gathers": "one more warpgroup makes the copies",
    "rows copied ahead": "read: this row is copied ahead",
    "swapped operands": "wgmma.m64k16.f16+swapped",
    "multicast": "multicast = true",
    "overlapped products": "overlap = true",
    "products under writes": "run under its writes",
    "split loops": "loop: split",
    "TMA stores": "write: from shared memory",
    "a split sum": "variant: layer.split",
}
BLACKWELL = {
    "a multiplier": "one more warp starts its products",
    "pairs of blocks": "share their products",
    "instructions of 64 rows": '"tcgen05.m64k16.f16"',
    "swapped operands": "tcgen05.m64k16.f16+swapped",
    "overlapped products": "overlap = true",
}
TILES = [(32, 64), (64, 64), (64, 128), (128, 64), (128, 128), (192, 64), (192, 192), (128, 256)]
ORDERS = dict(sle=np.less_equal, slt=np.less, sge=np.greater_equal, sgt=np.greater, ne=np.not_equal)
ELEMENTS = dict(float16="f16", float32="f32", int32="i32")


class Layer:
    """Each step adds lines to the kernel, and gives what they compute as NumPy arrays."""

    def __init__(self, seed, scale):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        choice, between = self.random.choice, self.random.randint
        self.steps = choice(LEFTS), choice(BODIES), choice(EPILOGUES)
        fits = [tile for tile in TILES if self.steps[1] is Layer.summed or sum(tile) <= 256]
        (self.bm, self.bn), self.bk = choice(fits), choice([32, 32, 64])
        self.m = between(1, 4) * scale * self.bm - choice([0, between(0, self.bm - 1)])
        self.n = between(1, 2) * self.bn - choice([0, 8, 24])
        self.trips = between(1, 6)
        self.k = self.trips * self.bk - choice([0, 0, 8])
        self.arguments, self.wanted, self.lines = {}, {}, []

    def add(self, text):
        self.lines += [line.strip() for line in text.strip().splitlines()]

    def array(self, name, *shape, dtype="f2", most=1):
        self.arguments[name] = self.numbers.integers(-most, most + 1, shape).astype(dtype)
        return self.arguments[name].astype("f8")

    def spread(self, name, value, axis, columns, element="index"):
        """Repeats a column, or a row, into a tile of BM rows."""
        length, shape = (columns, f"1x{columns}") if axis else (self.bm, f"{self.bm}x1")
        line, thin, whole = (
            f"vector<{sizes}x{element}>" for sizes in (length, shape, f"{self.bm}x{columns}")
        )
        self.add(f"""{name}_thin = vector.shape_cast {value} : {line} to {thin}
            {name} = vector.broadcast {name}_thin : {thin} to {whole}""")

    def counted(self, name, start, axis, columns):
        """The tile of `start` plus each element's coordinate."""
        line = f"vector<{columns if axis else self.bm}xindex>"
        self.add(f"""{name}_step = vector.step : {line}
            {name}_start = vector.broadcast {start} : index to {line}
            {name}_line = arith.addi {name}_start, {name}_step : {line}""")
        self.spread(name, f"{name}_line", axis, columns)

    def multiply(self, result, operand, start):
        """The left operand times a new right one. Gives the product of each trip."""
        if self.random.random() < 0.5:
            w, form = self.array(operand, self.n, self.k).T, "nk"
            place, tile = "%j, %l", f"vector<{self.bn}x{self.bk}xf16>"
        else:
            w, form = self.array(operand, self.k, self.n), "kn"
            place, tile = "%l, %j", f"vector<{self.bk}x{self.bn}xf16>"
        read = f"%{operand}_tile = vector.transfer_read %{operand}[{place}], %pad : !halves, {tile}"
        self.lines.insert(self.random.choice([self.top, self.top, len(self.lines)]), read)
        self.add(f"""{result} = vector.contract #{form} %x, %{operand}_tile, {start}
            : !lhs, {tile} into !acc""")
        cuts = range(self.bk, self.k, self.bk)
        return np.stack(list(map(np.dot, np.split(self.left, cuts, 1), np.split(w, cuts))))

    def row_of_trip(self, name):
        rows = self.array(name, self.trips, self.n, dtype="f4", most=2)
        self.add(f"""%{name}_row = vector.transfer_read %{name}[%trip, %j], %nothing
            : !floats, vector<{self.bn}xf32>""")
        self.spread(f"%{name}_tile", f"%{name}_row", 1, self.bn, "f32")
        return rows[:, None]

    # Left operands. Each defines %x.

    def plain(self):
        self.add("%x = vector.transfer_read %a[%i, %l], %pad : !halves, !lhs")
        return self.array("a", self.m, self.k)

    def turned(self):
        self.add("""%x = vector.transfer_read %a[%l, %i], %pad
            {permutation_map = affine_map<(k, m) -> (m, k)>} : !halves, !lhs""")
        return self.array("a", self.k, -(-self.m // 8) * 8).T[: self.m]

    def gather(self, rows):
        """Reads these rows of a, and zeros for those that it lacks."""
        line, mask = f"vector<{self.bm}xindex>", f"vector<{self.bm}x{self.bk}xi1>"
        places = f"vector<{self.bm}x{self.bk}xindex>"
        self.add(f"""%height = memref.dim %a, %c0 : !halves
            %heights = vector.broadcast %height : index to {line}
            %live = arith.cmpi ult, {rows}, %heights : {line}
            %pitch = vector.broadcast %k : index to {line}
            %starts = arith.muli {rows}, %pitch : {line}""")
        self.spread("%lives", "%live", 0, self.bk, "i1")
        self.spread("%firsts", "%starts", 0, self.bk)
        self.counted("%along", "%c0", 1, self.bk)
        self.add(f"""%places = arith.addi %firsts, %along : {places}
            %rest = arith.subi %k, %l : index
            %inside = vector.create_mask %bm, %rest : {mask}
            %taken = arith.andi %inside, %lives : {mask}
            %none = arith.constant dense<0.0> : !lhs
            %x = vector.gather %a[%c0, %l] [%places], %taken, %none
                : !halves, {places}, {mask}, !lhs into !lhs""")

    def listed(self):
        a = self.array("a", 50, self.k)
        changes = self.random.random() < 0.5  # whether each trip has its own list
        table = self.numbers.integers(-5, 50, (self.trips, -(-self.m // 4) * 4), "i4")
        self.arguments["table"], columns = table, np.arange(self.k)
        rows = table[columns // self.bk * changes, : self.m].T
        self.add(f"""%nobody = arith.constant -1 : i32
            %ids = vector.transfer_read %table[{"%trip" if changes else "%c0"}, %i], %nobody
                : memref<?x?xi32>, vector<{self.bm}xi32>
            %listed = arith.index_cast %ids : vector<{self.bm}xi32> to vector<{self.bm}xindex>""")
        self.gather("%listed")
        return np.where(rows < 0, 0, a[rows, columns])

    def sliding(self):
        """Each trip reads one row further down, from the one above the tile's own."""
        a = np.pad(self.array("a", self.m, self.k), [(1, self.trips), (0, 0)])
        self.add("%shift = affine.apply affine_map<(i, t) -> (i + t - 1)>(%i, %trip)")
        self.counted("%window", "%shift", 0, self.bk)
        self.gather("%window_line")
        columns = np.arange(self.k)
        return a[np.arange(self.m)[:, None] + columns // self.bk, columns]

    def paged(self):
        half, count = self.bm // 2, 2 * -(-self.m // self.bm)
        a = self.array("a", 5, half, self.k)
        table = self.arguments["table"] = self.numbers.integers(0, 5, count, "i4")
        page = f"vector<{half}x{self.bk}xf16>"
        self.add("%x0 = arith.constant dense<0.0> : !lhs")
        for number, name in enumerate(["%x1", "%x"]):
            self.add(f"""
                %e{number} = affine.apply affine_map<(i) -> (i floordiv {half} + {number})>(%i)
                %id{number} = memref.load %table[%e{number}] : memref<?xi32>
                %p{number} = arith.index_cast %id{number} : i32 to index
                %t{number} = vector.transfer_read %a[%p{number}, %c0, %l], %pad : !stack, {page}
                {name} = vector.insert_strided_slice %t{number}, %x{number}
                    {{offsets = [{number * half}, 0], strides = [1, 1]}} : {page} into !lhs""")
        return a[table].reshape(-1, self.k)[: self.m]

    # Loop bodies. Each defines %next from %acc.

    def summed(self):
        return self.multiply("%next", "b", "%acc").sum(0)

    def scaled(self):
        scales = self.row_of_trip("scales")
        parts = self.multiply("%part", "b", "%zero")
        self.add("%next = math.fma %part, %scales_tile, %acc : !acc")
        return (parts * scales).sum(0)

    def chained(self):
        """As in attention, a masked product is the next one's operand. Its tiles stay apart."""
        shifts = self.row_of_trip("shifts")
        scores = self.multiply("%raw", "b", "%zero") + shifts
        order = self.random.choice(list(ORDERS))
        self.counted("%keys", "%l", 1, self.bn)
        self.counted("%queries", "%i", 0, self.bn)
        v = self.array("v", self.trips, self.bn, self.bn)
        weights, square = (f"vector<{rows}x{self.bn}xf16>" for rows in (self.bm, self.bn))
        self.add(f"""%seen = arith.cmpi {order}, %keys, %queries : vector<{self.bm}x{self.bn}xindex>
            %scores = arith.addf %raw, %shifts_tile : !acc
            %kept = arith.select %seen, %scores, %zero : vector<{self.bm}x{self.bn}xi1>, !acc
            %weights = arith.truncf %kept : !acc to {weights}
            %values = vector.transfer_read %v[%trip, %c0, %c0], %pad : !stack, {square}
            %next = vector.contract #kn %weights, %values, %acc : {weights}, {square} into !acc""")
        trip, row, column = np.ogrid[: self.trips, : self.m, : self.n]
        kept = scores * ORDERS[order](trip * self.bk + column % self.bn, row)
        kept = np.pad(kept, [(0, 0), (0, 0), (0, -self.n % self.bn)])
        tiles = kept.reshape(self.trips, self.m, -1, self.bn)
        return (tiles @ v[:, None]).sum(0).reshape(self.m, -1)[:, : self.n]

    def shared_out(self):
        """As in attention's backward pass, each trip adds a second product to memory."""
        total = self.random.choice([self.summed, self.chained, self.chained])()
        self.add_atomically("%extra", "d", self.multiply("%extra", "e", "%zero").sum(0))
        return total

    def add_atomically(self, tile, name, terms):
        self.wanted[name] = terms + self.array(name, self.m, self.n, dtype="f4", most=9)
        flat = f"vector<{self.bm * self.bn}xf32>"
        self.add(f"""%{name}_flat = vector.shape_cast {tile} : !acc to {flat}
            scf.for %r = %c0 to %own_rows step %c1 {{
              scf.for %s = %c0 to %own_columns step %c1 {{
                %at = affine.apply affine_map<(r, s) -> (r * {self.bn} + s)>(%r, %s)
                %term = vector.extract %{name}_flat[%at] : f32 from {flat}
                %row = arith.addi %i, %r : index
                %column = arith.addi %j, %s : index
                %old = memref.atomic_rmw addf %term, %{name}[%row, %column] : (f32, !floats) -> f32
              }}
            }}""")

    # Epilogues. Each takes %sum to c.

    def stored(self, total, tile="%sum", mask=""):
        self.arguments["c"], self.wanted["c"] = harness.poison(total.shape, "f4"), total
        self.add(f"vector.transfer_write {tile}, %c[%i, %j]{mask} : !acc, !floats")

    def worked(self, total):
        """Enough arithmetic for larger teams."""
        tile = "%sum"
        for step in range(5):
            self.add(f"""%most{step} = arith.constant dense<{9.0 - step}> : !acc
                %capped{step} = arith.minimumf {tile}, %most{step} : !acc
                %worked{step} = arith.addf {tile}, %capped{step} : !acc""")
            tile, total = f"%worked{step}", total + np.minimum(total, 9 - step)
        self.stored(total, tile)

    def cropped(self, total):
        """Each tile has as many rows as a table says."""
        ends = self.numbers.integers(-9, self.bm + 9, -(-self.m // self.bm), "i4")
        self.arguments["ends"] = ends
        self.add(f"""%band = arith.divui %i, %bm : index
            %narrow_end = memref.load %ends[%band] : memref<?xi32>
            %end = arith.index_cast %narrow_end : i32 to index
            %wanted = vector.create_mask %end, %bn : vector<{self.bm}x{self.bn}xi1>""")
        rows = np.arange(self.m)[:, None]
        self.stored(
            np.where(rows % self.bm < ends[rows // self.bm], total, np.nan), mask=", %wanted"
        )

    def residual(self, total):
        self.add("""%skip = vector.transfer_read %skips[%i, %j], %nothing : !floats, !acc
            %whole = arith.addf %sum, %skip : !acc""")
        self.stored(total + self.array("skips", self.m, self.n, dtype="f4", most=9), "%whole")

    def added(self, total):
        self.add_atomically("%sum", "c", total)

    def text(self):
        left, body, epilogue = self.steps
        self.add("""%own_rows = affine.min affine_map<(i)[m, most] -> (m - i, most)>(%i)[%m, %bm]
            %own_columns = affine.min affine_map<(j)[n, most] -> (n - j, most)>(%j)[%n, %bn]
            %sum = scf.for %l = %c0 to %k step %bk iter_args(%acc = %zero) -> !acc {
            %trip = arith.divui %l, %bk : index""")
        self.left = left(self)
        self.top = len(self.lines)
        total = body(self)
        self.add("scf.yield %next : !acc\n}")
        epilogue(self, total)
        memrefs = [
            f"%{name}: memref<{'?x' * x.ndim}{ELEMENTS[x.dtype.name]}> "
            f"{{tile.align = 16{', llvm.noalias' * (name in self.wanted)}}}"
            for name, x in self.arguments.items()
        ]
        self.arguments |= dict(m=self.m, n=self.n, k=self.k)
        lines = "\n    ".join(self.lines)
        return FRAME.format(layer=self, memrefs=",\n    ".join(memrefs), body=lines)


LEFTS = [Layer.plain, Layer.plain, Layer.turned, Layer.listed, Layer.sliding, Layer.paged]
BODIES = [*[Layer.summed] * 4, Layer.scaled, Layer.chained, *[Layer.shared_out] * 2]
EPILOGUES = [Layer.stored, Layer.worked, Layer.cropped, Layer.residual, Layer.added]
FRAME = """!halves = memref<?x?xf16>
!stack = memref<?x?x?xf16>
!floats = memref<?x?xf32>
!lhs = vector<{layer.bm}x{layer.bk}xf16>
!acc = vector<{layer.bm}x{layer.bn}xf32>
#left = affine_map<(m, n, k) -> (m, k)>
#result = affine_map<(m, n, k) -> (m, n)>
#nk = {{indexing_maps = [#left, affine_map<(m, n, k) -> (n, k)>, #result],
       iterator_types = ["parallel", "parallel", "reduction"]}}
#kn = {{indexing_maps = [#left, affine_map<(m, n, k) -> (k, n)>, #result],
       iterator_types = ["parallel", "parallel", "reduction"]}}

func.func @layer({memrefs}, %m: index, %n: index, %k: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bm = arith.constant {layer.bm} : index
  %bn = arith.constant {layer.bn} : index
  %bk = arith.constant {layer.bk} : index
  %pad = arith.constant 0.0 : f16
  %nothing = arith.constant 0.0 : f32
  %zero = arith.constant dense<0.0> : !acc
  scf.forall (%i, %j) = (0, 0) to (%m, %n) step ({layer.bm}, {layer.bn}) {{
    {body}
  }}
  return
}}
"""


def case_of(seed, scale, folder):
    layer = Layer(seed, scale)
    name = "_".join([str(seed), *(step.__name__ for step in layer.steps)])
    source = folder / f"{name}.mlir"
    source.write_text(layer.text())
    return harness.Case(
        name, source, "layer", lambda _: (layer.arguments, layer.wanted), tolerance=0
    )


def reach(cases):
    missed = 0
    for target, signs in dict(sm_90a=HOPPER, sm_100a=BLACKWELL).items():
        counts = collections.Counter()
        for case in cases:
            flags = ["-t", target, "--explain", "-o", case.source.with_suffix(".ptx")]
            said = harness.call("tilec", case.source, *flags)
            counts.update(name for name, sign in signs.items() if sign in said)
        for name in signs:
            print(f"{target}: {name}: {counts[name]} of {len(cases)}")
        missed += len(signs) - len(counts)
    sys.exit(missed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--first", type=int, default=0, help="the first kernel's seed")
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--scale", type=int, default=1, help="times as many rows, to fill a GPU")
    parser.add_argument("--sources", type=pathlib.Path, help="where to leave the kernels")
    options, sys.argv[1:] = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.sources or pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        seeds = range(options.first, options.first + options.count)
        cases = [case_of(seed, options.scale, folder) for seed in seeds]
        (reach if sys.argv[1:] == ["reach"] else harness.main)(cases)


if __name__ == "__main__":
    main()
