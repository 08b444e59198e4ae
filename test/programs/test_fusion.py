"""What programs are fused into, and that their kernels take the fast paths."""

import json
import re
import shutil
import unittest

import numpy as np
from cases import SOURCES
from workspace import EXAMPLES, WorkspaceTest

PROGRAMS = EXAMPLES / "programs"
MATRIX = "tensor<256x256xf16>"
ROUNDED_LAYER = """
!x = tensor<8x58x58x64xf16>
!w = tensor<64x3x3x64xf16>
!wide = tensor<8x56x56x64xf32>
!y = tensor<8x56x56x64xf16>
func.func @f(%x: !x, %w: !w, %bias: tensor<64xf32>) -> !y {
  %zeros = arith.constant dense<0.0> : !wide
  %sums = linalg.conv_2d_nhwc_fhwc ins(%x, %w : !x, !w) outs(%zeros : !wide) -> !wide
  %rounded = arith.truncf %sums : !wide to !y
  %again = arith.extf %rounded : !y to !wide
  %biases = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%zeros : !wide)
      dimensions = [0, 1, 2]
  %shifted = arith.addf %again, %biases : !wide
  %y = arith.truncf %shifted : !wide to !y
  return %y : !y
}
"""


def layers(count, weights=lambda number: "%w"):
    """A chain of equal products, each with a softmax after it."""
    lines = [
        f"%x0 = arith.addf %x, %x : {MATRIX}",
        f"%zeros = arith.constant dense<0.0> : {MATRIX}",
    ]
    for n in range(count):
        lines += [
            f"%p{n} = linalg.matmul ins(%x{n}, {weights(n)} :"
            f" {MATRIX}, {MATRIX}) outs(%zeros : {MATRIX}) -> {MATRIX}",
            f"%s{n} = linalg.softmax dimension(0) ins(%p{n}"
            f" : {MATRIX}) outs(%zeros : {MATRIX}) -> {MATRIX}",
            f"%x{n + 1} = math.tanh %s{n} : {MATRIX}",
        ]
    body = "\n".join(lines)
    return (
        f"func.func @f(%x: {MATRIX}, %w: {MATRIX}) -> {MATRIX} {{\n"
        f"{body}\nreturn %x{count} : {MATRIX}\n}}\n"
    )


class FusionTest(WorkspaceTest):
    def tiled(self, source, *flags, target="sm_90a"):
        return self.call(
            "tilec", source, "-t", target, "--stop-after", "tile-programs", *flags
        ).stdout

    def test_the_number_of_steps(self):
        """A product that may be deep has two more, for when it is, and has few tiles."""
        counts = dict(matmul=3, mlp=6, softmax=1, add_layernorm=1, conv=1, attention=1, net=2)
        sources = {PROGRAMS / f"{name}.mlir": count for name, count in counts.items()}
        sources |= {SOURCES / "classifier.mlir": 6, SOURCES / "decoder_block.mlir": 9}
        sources |= {SOURCES / "decoder_block_dynamic.mlir": 9, SOURCES / "stencil.mlir": 1}
        for source, count in sources.items():
            with self.subTest(source.name):
                self.assertEqual(self.tiled(source).count("tile.step"), count)

    def test_a_nest_of_loops_becomes_a_product(self):
        self.assertIn("vector.contract", self.tiled(SOURCES / "ops.mlir", "--kernel=gemm"))

    def test_a_long_sum_with_few_results_takes_two_steps(self):
        self.assertEqual(
            self.tiled(SOURCES / "ops.mlir", "--kernel=long_sums").count("tile.step"), 4
        )

    def test_products_use_the_matrix_units_and_asynchronous_copies(self):
        for name, products in dict(matmul=1, conv=1, attention=2).items():
            with self.subTest(name):
                said = self.call(
                    "tilec", PROGRAMS / f"{name}.mlir", "-t", "sm_90a", "--explain"
                ).stdout
                schedules = re.findall(r"(?m)\d: schedule: .*", said)
                if name == "matmul":
                    self.assertNotIn("products", schedules.pop(), "the sum of a deep one's parts")
                self.assertTrue(schedules)
                for schedule in schedules:
                    self.assertEqual(schedule.count("wgmma"), products, schedule)
                    reads = re.search(r"reads = \[(.*?)\]", schedule)[1]
                    self.assertLessEqual(
                        set(re.findall(r"route = (\w+)", reads)), {"tensor", "threads"}
                    )
                self.assertNotIn("unaligned-memref", said)

    def test_a_launch_takes_the_tiles_that_suit_its_sizes(self):
        text = self.tiled(PROGRAMS / "matmul.mlir")
        tiles = dict(re.findall(r"(?s)func @(\w+)\((?:(?!func).)*? step \((\d+, \d+)\)", text))
        self.call("tilec", PROGRAMS / "matmul.mlir", "-t", "sm_90a")
        metadata = json.loads((self.folder / "matmul.json").read_text())
        kernels = {kernel["name"]: kernel for kernel in metadata["kernels"]}
        for (m, n, k), wanted in {
            (4096, 4096, 4096): "128, 256",
            (8192, 8192, 512): "128, 128",
            (1536, 1536, 1536): "128, 160",
            (16, 6144, 4096): "16, 64",
            (1024, 1024, 1024): "64, 128",
            (4096, 4096, 4097): "64, 128",
        }.items():
            shapes = dict(a=(m, k), b=(k, n), result0=(m, n))
            names = metadata["programs"][0]["steps"][0]["kernels"]
            taken = next(name for name in names if accepts(kernels[name], shapes))
            self.assertEqual((tiles[taken], "unaligned" in taken), (wanted, k % 8 > 0), shapes)

    def test_equal_steps_share_a_kernel_and_intermediates_share_the_workspace(self):
        self.call("tilec", self.write("f.mlir", layers(20)), "-t", "gfx942")
        metadata = json.loads((self.folder / "f.json").read_text())
        (program,) = metadata["programs"]
        self.assertEqual(len(program["steps"]), 40)
        self.assertLessEqual(len(metadata["kernels"]), 7)
        self.assertEqual(program["workspace_bytes"], 2 * 256 * 256 * 2)

    def test_the_trips_of_an_unrolled_loop_share_their_kernels(self):
        text = self.tiled(SOURCES / "ops.mlir", "--kernel=eliminate")
        self.assertEqual(text.count("tile.step"), 39)
        self.assertLessEqual(text.count("scf.forall"), 4)

    def test_rows_that_differ_are_updated_in_place(self):
        self.assertNotIn("memref.alloc", self.tiled(SOURCES / "ops.mlir", "--kernel=eliminate"))

    def test_a_long_softmax_writes_whole_tiles(self):
        body = "%y = linalg.softmax dimension(1) ins(%x : {0}) outs(%x : {0}) -> {0}"
        text = "func.func @f(%x: {0}) -> {0} {{\n" + body + "\nreturn %y : {0}\n}}"
        tiled = self.tiled(self.write("f.mlir", text.format("tensor<1x151936xf32>")))
        self.assertRegex(re.findall("scf.forall.*", tiled)[-1], r"to \(151936\) step \(\d{3,}\)")

    def test_windows_over_windows_of_any_size_compile(self):
        lines, spelt = [], "tensor<?x?x?x8xf16>"
        halved = "affine.apply affine_map<(n) -> ((n - 3) floordiv 2 + 1)>"
        for n in range(5):
            lines += [f"%h{n + 1} = {halved}(%h{n})", f"%w{n + 1} = {halved}(%w{n})"]
            lines += [f"%z{n} = tensor.splat %zero[%n, %h{n + 1}, %w{n + 1}] : {spelt}"]
            lines += [
                f"%x{n + 1} = linalg.conv_2d_nhwc_hwcf {{strides = dense<2> : tensor<2xi64>}}"
                f" ins(%x{n}, %f : {spelt}, tensor<3x3x8x8xf16>) outs(%z{n} : {spelt}) -> {spelt}"
            ]
        head = [f"func.func @f(%x0: {spelt}, %f: tensor<3x3x8x8xf16>) -> {spelt} {{"]
        head += ["%zero = arith.constant 0.0 : f16"]
        for dim, name in enumerate(["%n", "%h0", "%w0"]):
            head += [
                f"%c{dim} = arith.constant {dim} : index",
                f"{name} = tensor.dim %x0, %c{dim} : {spelt}",
            ]
        source = self.write("f.mlir", "\n".join([*head, *lines, f"return %x5 : {spelt}", "}"]))
        rng = np.random.default_rng(0)
        x, f = (rng.integers(-1, 2, shape).astype("f2") for shape in [(1, 70, 99, 8), (3, 3, 8, 8)])
        self.put(x=x, f=f / 8)
        self.call(
            "tilec-sim", source, "-t", "sm_90a", "x0=x.npy", "f=f.npy", "--save=result0=y.npy"
        )
        for _ in range(5):
            windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))[:, ::2, ::2]
            x = np.einsum("nhwcij,ijcf->nhwf", windows, f / 8, dtype="f8").astype("f2")
        np.testing.assert_allclose(np.load(self.folder / "y.npy"), x, atol=2e-3)

    def test_a_result_that_a_later_step_reads_need_not_be_given(self):
        text = """func.func @f(%x: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
          %y = math.absf %x : tensor<8x8xf32>
          %z = linalg.transpose ins(%y : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>)
              permutation = [1, 0]
          return %y, %z : tensor<8x8xf32>, tensor<8x8xf32>
        }"""
        x = np.arange(64, dtype="f4").reshape(8, 8)
        self.put(x=-x)
        self.call(
            "tilec-sim",
            self.write("f.mlir", text),
            "-t",
            "sm_80",
            "x=x.npy",
            "--save=result1=z.npy",
        )
        np.testing.assert_array_equal(np.load(self.folder / "z.npy"), x.T)

    def test_a_sum_that_is_rounded_in_passing_keeps_its_products_in_flight(self):
        """As PyTorch exports a layer in f16."""
        if not shutil.which("ptxas"):
            self.skipTest("ptxas is not on PATH")
        source = self.write("f.mlir", ROUNDED_LAYER)
        said = self.call("tilec", source, "-t", "sm_90a", "--ptxas=ptxas", "--explain").stdout
        self.assertIn("wgmma", said)
        self.assertNotRegex(said, r"\[(spill|serialized-products)\]")

    def test_printed_kernels_compile_to_the_same_object(self):
        for source in PROGRAMS / "net.mlir", SOURCES / "decoder_block_dynamic.mlir":
            printed = self.write("printed.mlir", self.tiled(source, target="gfx942"))
            for name, one in dict(direct=source, again=printed).items():
                self.call("tilec", one, "-t", "gfx942", "-o", f"{name}.hsaco")
            direct, again = (
                json.loads((self.folder / f"{x}.json").read_text()) for x in ("direct", "again")
            )
            for key in "programs", "object_sha256", "constants_sha256":
                self.assertEqual(direct.get(key), again.get(key), key)

    def test_a_hint_orders_the_tiles(self):
        hint = "attributes {tile.tiles = {step0 = array<i64: 32, 256, 128>}} {"
        text = (
            (PROGRAMS / "matmul.mlir")
            .read_text()
            .replace("-> tensor<?x?xf16> {", f"-> tensor<?x?xf16> {hint}")
        )
        self.assertIn("vector<32x256xf32>", self.tiled(self.write("k.mlir", text)))


def accepts(kernel, shapes):
    """Whether its preconditions hold for dense, aligned arrays."""
    binary = dict(
        add=int.__add__,
        sub=int.__sub__,
        mul=int.__mul__,
        eq=int.__eq__,
        le=int.__le__,
        lt=int.__lt__,
    )
    binary |= {"lt_unsigned": int.__lt__, "and": int.__and__, "or": int.__or__, "xor": int.__xor__}
    binary |= dict(div_unsigned=int.__floordiv__, rem_unsigned=int.__mod__, min=min, max=max)

    def value(node):
        if isinstance(node, int):
            return node
        if "argument" in node:
            shape, dim = shapes[node["argument"]], node.get("dimension")
            return dict(size=shape[dim or 0], stride=1 if dim else shape[1], address=0)[node["op"]]
        operands = [value(one) for one in node["operands"]]
        return (
            operands[1 if operands[0] else 2]
            if node["op"] == "select"
            else int(binary[node["op"]](*operands))
        )

    return all(value(one["condition"]) for one in kernel["preconditions"])


if __name__ == "__main__":
    unittest.main()
