"""Each remark of the schedule appears, and its remedy leads to the fast path."""

import dataclasses
import re
import shutil
import unittest

import test_accesses
from workspace import EXAMPLES, WorkspaceTest

TENSOR = "read: into shared memory, asynchronously, by TMA"
STORE = "write: from shared memory, asynchronously, by TMA"
PRODUCER = "one more warp makes the copies"
MULTICAST = "fetch half of it for both"
PTXAS = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
SPLIT = "variant: k.split"
WGMMA, EARLY = "product: wgmma", "pipeline: "


@dataclasses.dataclass
class Case:
    source: str
    remedy: dict  # What to replace in the source, and with what.
    fast: str | None  # What --explain says more often after that. None: the remark just goes.
    target: str = "sm_90a"
    flags: tuple = ()  # Only before the remedy.
    assembles: bool = False


READS = """%x = vector.transfer_read %a[%i, %l], %pad : !in, !lhs
      %y = vector.transfer_read %b[%j, %l], %pad : !in, !rhs"""
PRODUCT = "%next = vector.contract #product %x, %y, %acc : !lhs, !rhs into !acc"
CALL = "func.call @say(%l) : (index) -> ()"
LOUD_HELPER = """
func.func private @say(%x: index) attributes {no_inline} {
  vector.print %x : index
  return
}
"""
WRITE = "vector.transfer_write %sum, %c[%i, %j] : !acc, !out"


def matmul(m=64, n=64, k=32, t="f16", *, edits=None, attributes=""):
    text = f"""
!in = memref<?x?x{t}>
!out = memref<?x?xf32>
!lhs = vector<{m}x{k}x{t}>
!rhs = vector<{n}x{k}x{t}>
!acc = vector<{m}x{n}xf32>
#product = {{iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
    affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
    affine_map<(m, n, k) -> (m, n)>]}}
// helpers
func.func @k(%a: !in {{tile.align = 16}}, %b: !in {{tile.align = 16}},
             %c: !out {{tile.align = 16, llvm.noalias}}, %d: !out {{tile.align = 32}},
             %table: memref<?xindex>, %size: index) attributes {{{attributes}}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant 256 : index
  %pad = arith.constant 0.0 : {t}
  %zero = arith.constant dense<0.0> : !acc
  scf.forall (%i, %j) = (0, 0) to (%size, %size) step (256, 256) {{
    // before
    %sum = scf.for %l = %c0 to %size step %step iter_args(%acc = %zero) -> !acc {{
      {READS}
      {PRODUCT}
      scf.yield %next : !acc
    }}
    {WRITE}
  }}
  return
}}"""
    return edited(text, edits or {})


def edited(text, edits):
    for old, new in edits.items():
        assert old in text, old
        text = text.replace(old, new)
    return text


def undone(edits, fast, **sizes):
    """The case in which these edits are the fault."""
    return Case(matmul(edits=edits, **sizes), {new: old for old, new in edits.items()}, fast)


NOALIAS_D = {"32}": "32, llvm.noalias}"}
WRITE_D = "vector.transfer_write %zero, %d[%i, %j] : !acc, !out"
FROM_TABLE = (
    "%entry = memref.load %table[%l] : memref<?xindex>\n%x = vector.transfer_read %a[%entry"
)
FROM_TILE = """%entries = vector.load %table[%l] : memref<?xindex>, vector<64xindex>
      %entry = vector.reduction <add>, %entries : vector<64xindex> into index
      %x = vector.transfer_read %a[%entry"""
FROM_SUM = """%corner = vector.extract %next[0, 0] : f32 from !acc
      %whole = arith.fptosi %corner : f32 to i32
      %entry = arith.index_cast %whole : i32 to index
      %z = vector.transfer_read %d[%entry, %c0], %none : !out, !acc
      %more = arith.addf %next, %z : !acc
      scf.yield %more"""
FIRST_READ = "%x = vector.transfer_read %a[%i"
FOR = "%sum = scf.for %l = %c0 to %size step %step iter_args(%acc = %zero) -> !acc {"
WHILE = """%sum = scf.while (%old = %zero) : (!acc) -> !acc {
      %top = vector.extract %old[0, 0] : f32 from !acc
      %goes = arith.cmpf ord, %top, %top : f32
      scf.condition(%goes) %old : !acc
    } do { ^bb0(%start: !acc):"""
OUTER_FOR = "%sum = scf.for %r = %c0 to %size step %c1 iter_args(%start = %zero) -> !acc {"
INNER = "%part = scf.for %l = %c0 to %size step %step iter_args(%acc = %start) -> !acc {"
HELPER = """func.func private @twice(%x: !acc) -> !acc attributes {no_inline} {
  %y = arith.addf %x, %x : !acc
  return %y : !acc
}"""
BRANCH = f"""%takes = arith.cmpi ne, %l, %i : index
      %next = scf.if %takes -> !acc {{
        {READS}
        {PRODUCT.replace("%next", "%taken")}
        scf.yield %taken : !acc
      }} else {{ scf.yield %acc : !acc }}"""
CHAIN = """%z = vector.transfer_read %b[%l, %c0], %pad : !in, vector<64x64xf16>
      %scores = vector.contract #product %x, %y, %zero : !lhs, !rhs into !acc
      %weights = arith.truncf %scores : !acc to vector<64x64xf16>
      %next = vector.contract #product %weights, %z, %acc
          : vector<64x64xf16>, vector<64x64xf16> into !acc"""
BATCHED = {
    "!lhs = vector<": "!lhs = vector<2x",
    "!rhs = vector<": "!rhs = vector<2x",
    "!acc = vector<": "!acc = vector<2x",
    "memref<?x?x": "memref<?x?x?x",
    "%a[": "%a[%c0, ",
    "%b[": "%b[%c0, ",
    "%c[": "%c[%c0, ",
    'types = ["': 'types = ["parallel", "',
    "(m, n, k) -> (": "(h, m, n, k) -> (h, ",
}


def stream(body, tile=256):
    return f"""
!row = vector<{tile}xf32>
func.func @k(%x: memref<?xf32> {{tile.align = 16}}, %y: memref<?xf32> {{tile.align = 32}},
             %size: index) attributes {{tile.warps = 2}} {{
  %c0 = arith.constant 0 : index
  %step = arith.constant 1024 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (%size) {{
    scf.for %l = %c0 to %size step %step {{
      %t = vector.transfer_read %x[%l], %pad : memref<?xf32>, !row
      {body}
    }}
  }}
  return
}}"""


def long_row(length, edits=None):
    text = f"""
!row = vector<{length}xf32>
func.func @k(%x: memref<?x?xf32> {{tile.align = 16}}, %size: index,
             %y: memref<?x?xf32> {{tile.align = 32, llvm.noalias}}) attributes {{tile.warps = 1}} {{
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %zero = arith.constant dense<0.0> : vector<f32>
  scf.forall (%i) in (%size) {{
    %t = vector.transfer_read %x[%i, %c0], %pad : memref<?x?xf32>, !row
    %u = math.absf %t : !row
    vector.transfer_write %u, %y[%i, %c0] : !row, memref<?x?xf32>
  }}
  return
}}"""
    return edited(text, edits or {})


ROWS = ": rows: "
SCANNED = {
    "%u = math.absf %t : !row": "%u, %last = vector.scan <add>, %t, %zero"
    " {inclusive = true, reduction_dim = 0} : !row, vector<f32>"
}
COPY = "vector.transfer_write %t, %y[%l] : !row, memref<?xf32>"
SLICE = """%s = vector.extract_strided_slice %t {offsets = [3], sizes = [2], strides = [1]}
          : !row to vector<2xf32>
      vector.transfer_write %s, %y[%l] : vector<2xf32>, memref<?xf32>"""
CHAIN_OF_SUMS = "\n".join(
    ["%t0 = arith.mulf %t, %t : !row"]
    + [f"%t{n + 1} = arith.addf %t{n}, %t : !row" for n in range(250)]
    + [COPY.replace("%t,", "%t250,")]
)

LENGTH = "%length = memref.load %table[%i] : memref<?xindex>"
EARLY_OPERANDS = """%p = vector.transfer_read %a[%i, %c0], %pad : !in, vector<128x256xf16>
    %q = vector.transfer_read %b[%j, %c0], %pad : !in, vector<256x256xf16>"""
LATE_PRODUCT = """%all = vector.contract #product %p, %q, %sum
        : vector<128x256xf16>, vector<256x256xf16> into !acc
    vector.transfer_write %all, %c[%i, %j] : !acc, !out"""

STENCIL = (EXAMPLES / "stencil.mlir").read_text()
ALIGNED, PRINT = "stencil: tiles move back", 'gpu.printf "here"\n'
PLANE = """%read = memref.load %u[%z, %c0, %c0] : !grid
    %whole = arith.fptoui %read : !t to i32
    %plane = arith.index_cast %whole : i32 to index
"""

PARALLEL = "scf.parallel (%i) = (%c0) to (%n) step (%c1)"
SCATTER = """func.func @k(%places: memref<?xindex>, %y: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %place = memref.load %places[%i] : memref<?xindex>
    memref.store %i, %y[%place] : memref<?xindex>
  }
  return
}"""
ALTERNATING_SUM = """func.func @k(%x: memref<?x?xf32>, %y: memref<?xf32>) {
  linalg.reduce ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) dimensions = [1]
    (%term: f32, %sum: f32) {
      %next = arith.subf %term, %sum : f32
      linalg.yield %next : f32
    }
  return
}"""

LOAD_SUMS = """%none = arith.constant 0.0 : f32
    %old = vector.transfer_read %d[%i, %j], %none : !out, !acc"""

CASES = {
    "lockstep-warps": Case(
        matmul(256, 256, 64), {"x64xf16": "x32xf16"}, "groups of warps take turns", "gfx950"
    ),
    "nonzero-padding": undone({"%pad = arith.constant 0.0": "%pad = arith.constant 1.0"}, TENSOR),
    "follows-write": Case(matmul(edits={"// before": WRITE_D}), NOALIAS_D, TENSOR),
    "write-in-loop": undone(
        {WRITE: f"scf.for %r = %c0 to %size step %c1 {{ {WRITE.replace('%j]', '%j ]')} }}"}, STORE
    ),
    "overlapping-write": Case(
        matmul(edits={", llvm.noalias": "", WRITE: f"{WRITE}\n{WRITE_D}"}), NOALIAS_D, STORE
    ),
    "operand-types": Case(
        matmul(t="f32"),
        {
            "x32xf32": "x32xf16",
            "!in = memref<?x?xf32": "!in = memref<?x?xf16",
            "0.0 : f32": "0.0 : f16",
        },
        WGMMA,
    ),
    "subnormal-products": Case(
        matmul(), {"attributes {": 'attributes {tile.subnormals = "flush"'}, None, "gfx90a"
    ),
    "product-depth": Case(matmul(k=24), {"x24x": "x32x"}, WGMMA),
    "product-shape": Case(matmul(m=20), {"<20x": "<64x"}, WGMMA),
    "batched-product": undone(BATCHED, WGMMA),
    "partial-warpgroup": Case(
        matmul(attributes="tile.warps = 2"), {"warps = 2": "warps = 4"}, WGMMA
    ),
    "narrow-operand": Case(
        matmul(n=8, attributes="tile.warps = 4", edits={"(n, k)>": "(k, n)>", "<8x32x": "<32x8x"}),
        {"x8x": "x16x"},
        WGMMA,
    ),
    "loaded-sums": Case(
        matmul(edits={"// before": LOAD_SUMS, "%acc = %zero": "%acc = %old"}),
        {"%acc = %old": "%acc = %zero"},
        "one more warp starts its products",
        "sm_100a",
    ),
    "tensor-memory": Case(
        matmul(128, 640, 16, attributes="tile.warps = 8"),
        {"640x": "256x"},
        "product: tcgen05",
        "sm_100a",
    ),
    "operand-order": undone(
        {"(n, k)>": "(k, n)>"}, "product: wgmma.m64k32.e4m3\n", k=64, t="f8E4M3FN"
    ),
    "moved-elements": Case(stream(SLICE), {"offsets = [3]": "offsets = [2]"}, None),
    "loop-hazard": Case(stream(COPY), NOALIAS_D, EARLY),
    "entangled-read": Case(
        matmul(edits={f"{READS}\n      {PRODUCT}": BRANCH}),
        {f"        {READS}\n": "", "%takes = ": f"{READS}\n%takes = "},
        EARLY,
        "sm_80",
    ),
    "dependent-address": Case(
        matmul(
            edits={"scf.yield %next": FROM_SUM, "// before": "%none = arith.constant 0.0 : f32"}
        ),
        {"%d[%entry": "%d[%l"},
        "<route = registers, stages = 2",
    ),
    "prefetch-registers": Case(edited(stream(COPY, 1024), NOALIAS_D), {"<1024x": "<256x"}, EARLY),
    "producer-while": Case(
        matmul(edits={FOR: f"{WHILE}\n{INNER}", WRITE: f"scf.yield %part : !acc }}\n{WRITE}"}),
        {WHILE: OUTER_FOR},
        PRODUCER,
    ),
    "producer-address": Case(
        matmul(edits={FIRST_READ: FROM_TILE}), {FROM_TILE: FROM_TABLE}, "role = 1"
    ),
    "producer-table": Case(
        matmul(edits={FIRST_READ: FROM_TABLE, ", llvm.noalias": ""}),
        {"memref<?xindex>, %size": "memref<?xindex> {llvm.noalias}, %size"},
        "role = 1",
    ),
    "producer-call": Case(
        matmul(
            edits={
                "// helpers": HELPER,
                WRITE: "%more = func.call @twice(%sum) : (!acc) -> !acc\n"
                + WRITE.replace("%sum", "%more"),
            }
        ),
        {"{no_inline}": "{}"},
        PRODUCER,
    ),
    "uneven-neighbours": Case(
        matmul(128, 128, edits={f"{READS}\n      {PRODUCT}": BRANCH}),
        {"ne, %l, %i": "ne, %l, %size"},
        MULTICAST,
    ),
    "early-write": Case(
        edited(matmul(128, 256, edits={"// before": WRITE_D}), NOALIAS_D),
        {WRITE_D: "", WRITE: f"{WRITE}\n{WRITE_D}"},
        MULTICAST,
    ),
    "unchained-products": Case(
        matmul(edits={PRODUCT: CHAIN.replace("%y, %zero", "%y, %acc")}),
        {"%y, %acc": "%y, %zero"},
        "runs under the last trip's second product",
    ),
    "write-before-sum": Case(
        matmul(edits={"// before": WRITE_D}), {WRITE_D: "", WRITE: f"{WRITE}\n{WRITE_D}"}, SPLIT
    ),
    "unknown-trips": Case(
        matmul(edits={"// before": LENGTH, "%c0 to %size step": "%c0 to %length step"}),
        {"to %length": "to %size"},
        SPLIT,
    ),
    "large-sums": Case(matmul(256, 256), {"<256x": "<64x", "x256xf32": "x64xf32"}, SPLIT),
    # The operands that wait for the epilogue leave no room for the sums.
    "unbuilt-variant": Case(
        matmul(128, 256, edits={"// before": EARLY_OPERANDS, WRITE: LATE_PRODUCT}),
        {"128x256xf16": "128x32xf16", "256x256xf16": "256x32xf16"},
        SPLIT,
    ),
    "entangled-row": Case(long_row(8192, edits=SCANNED), {v: k for k, v in SCANNED.items()}, ROWS),
    "reread-row": Case(long_row(8192, edits={", llvm.noalias": ""}), NOALIAS_D, ROWS, "sm_80"),
    "stencil-overlap": Case(
        STENCIL.replace(", llvm.noalias", ""),
        {"${ALIGN}}, %a": "${ALIGN}, llvm.noalias}, %a"},
        ALIGNED,
    ),
    "stencil-body": Case(STENCIL.replace("%s1 =", PRINT + "%s1 ="), {PRINT: ""}, ALIGNED),
    "stencil-place": Case(
        STENCIL.replace("%zm =", PLANE + "%zm =").replace("%v[%z,", "%v[%plane,"),
        {"%v[%plane,": "%v[%z,"},
        ALIGNED,
    ),
    "shared-memory": Case(matmul(128, 256, 256), {"x256xf16": "x64xf16"}, PRODUCER),
    "register-pressure": Case(
        matmul(128, 256, attributes="tile.warps = 4"), {"tile.warps = 4": ""}, None
    ),
    "spill": Case(
        matmul(128, 256, attributes="tile.warps = 4"), {"tile.warps = 4": ""}, None, assembles=True
    ),
    "serialized-products": Case(
        matmul(edits={PRODUCT: f"{PRODUCT}\n{CALL}"}) + LOUD_HELPER,
        {CALL: ""},
        None,
        assembles=True,
    ),
    "serial-nest": Case(SCATTER, {"scf.for %i = %c0 to %n step %c1": PARALLEL}, "grid: a block's"),
    "ordered-reduction": Case(ALTERNATING_SUM, {"subf %term, %sum": "addf %term, %sum"}, None),
    "disabled-pass": Case(matmul(128, 256), {}, MULTICAST, flags=("--disable-pass=multicast",)),
    "long-kernel": Case(stream(CHAIN_OF_SUMS, 4096), {"<4096x": "<256x"}, None, "sm_80"),
}


class Remedies(WorkspaceTest):
    def explain(self, source, target, *flags):
        done = self.call("tilec", self.write("k.mlir", source), "-t", target, "--explain", *flags)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_each_remedy_works(self):
        for name, case in CASES.items():
            with self.subTest(name):
                if case.assembles and not PTXAS:
                    self.skipTest("there is no ptxas")
                both = [case.target, *[f"--ptxas={PTXAS}"] * case.assembles]
                before = self.explain(case.source, *both, *case.flags)
                self.assertIn(f"[{name}]\n", before)
                after = self.explain(edited(case.source, case.remedy), *both)
                self.assertNotIn(f"[{name}]", after)
                if case.fast:
                    self.assertGreater(after.count(case.fast), before.count(case.fast))

    def test_every_remark_has_a_case(self):
        listed = re.findall(r"(?m)^\| `([a-z-]+)`", self.call("tilec-opt", "--list-remarks").stdout)
        self.assertCountEqual(listed, [*CASES, *test_accesses.CASES])


if __name__ == "__main__":
    unittest.main()
