"""What becomes of a Triton kernel: its variants, its refusals and its launchers."""

import importlib.util
import pathlib
import re
import sys
import unittest

import numpy as np
from workspace import ROOT

sys.path.insert(0, str(ROOT / "test" / "abi"))
from hosts import TARGETS, HostTest

TTIR = pathlib.Path(__file__).parent / "ttir"

MATMUL = """
  enum { M = 40, N = 16, K = 16 };
  static uint16_t ones[M * K], c[M * N];
  kernels_dim3 grid = {2, 1, 1};
  kernels_pointer x, y;
  int i;
  for (i = 0; i < M * K; ++i)
    ones[i] = 0x3C00;
  TRY(load());
  x = upload(ones, sizeof ones);
  y = upload(c, sizeof c);
  puts(kernels_matmul(handle, stream, grid, x, x, y, M, N, K, K + 1, N, N).message);
  TRY(kernels_matmul(handle, stream, grid, x, x, y, M, N, K, K, N, N));
  download(c, y, sizeof c);
  printf("%X %X\\n", c[0], c[M * N - 1]);
  TRY(kernels_unload(handle));"""


class KernelsTest(HostTest):
    def explain(self, name, target="sm_90a"):
        return self.call("tilec", TTIR / f"{name}.ttir", "-t", target, "--explain").stdout

    def refusal(self, name, target, old="", new=""):
        source = self.write("k.ttir", (TTIR / f"{name}.ttir").read_text().replace(old, new))
        return self.call("tilec", source, "-t", target, status=1).stderr

    def test_pointers_block_pointers_and_descriptors_can_all_have_tma(self):
        """Tiles this small are faster by cp.async, so the schedule demands it."""
        names = "matmul", "matmul-3.2", "matmul_descriptors", "ops/confined_rows"
        for name, operands in (dict.fromkeys(names, 2) | dict(attention=4)).items():
            reads = ", ".join(["<>"] * (name == "attention") + ["<route = tensor>"] * operands)
            hint = f"tile.schedule = #tile.schedule<reads = [{reads}], variants = true>"
            text = (TTIR / f"{name}.ttir").read_text().replace("noinline = false", hint)
            with self.subTest(name):
                said = self.call("tilec", self.write("k.ttir", text), "-t", "sm_90a", "--explain")
                self.assertRegex(said.stdout, r"\d: schedule: .*(<route = tensor[^>]*>.*){2}")

    def test_a_flat_loop_over_tiles_gets_tma(self):
        self.assertRegex(
            self.explain("ops/flat_loop"), r"\d: schedule: .*(<route = tensor[^>]*>.*){2}"
        )

    def test_only_a_launch_that_may_wrap_takes_the_gathers(self):
        a, b = np.ones((2, 64, 32), np.float16)
        arrays = self.put(a=np.tile(a, 2), b=b, c=np.zeros((64, 32), np.float32))
        command = ["tilec-sim", TTIR / "ops" / "wrapping_product.ttir", "-t", "sm_90a", *arrays]
        for jump, is_strided in (0, True), (2**27, False):
            words = [f"jump={jump}", "M=64", "stride=64", "--grid=2", "--print-entry"]
            self.assertEqual("strided" in self.call(*command, *words).stdout, is_strided)

    def test_reads_start_early_unless_what_the_loop_writes_overlaps_them(self):
        tiles = np.arange(8 * 64 * 64).reshape(8, 64, 64).astype(np.float16) % 7
        turn = np.roll(np.eye(64, dtype=np.float16), 1, axis=1)
        self.put(pool=tiles, w=turn)
        command = ["tilec-sim", TTIR / "ops" / "powers.ttir", "-t", "sm_90a", "w=w.npy", "count=4"]
        for first, is_apart in (4, True), (3, False), (1, False):
            views = ["x=pool.npy:0:32768:1", f"y=pool.npy:{first * 4096}:16384:1"]
            said = self.call(*command, *views, "--grid=1", "--print-entry", "--save", "x=out.npy")
            self.assertEqual("apart" in said.stdout, is_apart)
            wanted = tiles.copy()
            for trip in range(4):
                wanted[first + trip] = wanted[trip] @ turn
            np.testing.assert_array_equal(np.load(self.folder / "out.npy").ravel(), wanted.ravel())

    def test_a_sum_of_floats_needs_no_fence_and_a_lock_does(self):
        for name, has_fence in {
            "layernorm_backward": False,
            "ops/locked_sum": True,
            "ops/late_acquire": True,
        }.items():
            command = ["tilec", TTIR / f"{name}.ttir", "-t", "sm_80", "--stop-after=import-triton"]
            self.assertEqual("tile.fence" in self.call(*command).stdout, has_fence)

    def test_what_is_not_supported_is_named_at_its_line_of_python(self):
        self.assertRegex(
            self.refusal("ops/library", "sm_80", "__nv_cbrtf", "__nv_j0f"),
            r"^op_kernels.py:\d+:\d+: error: the library function __nv_j0f is not supported",
        )
        for target in "gfx942", "vulkan1.2":
            self.assertRegex(
                self.refusal("ops/assembly", target), r"^op_kernels.py:\d+:\d+: error: .*assembly"
            )

    def test_a_square_is_one_multiplication(self):
        source = """tt.func public @square(%p: !tt.ptr<f32>) {
          %two = arith.constant 2 : i32
          %x = tt.load %p : !tt.ptr<f32>
          %y = tt.extern_elementwise %x, %two
            {libname = "", libpath = "", pure = true, symbol = "__nv_powif"} : (f32, i32) -> f32
          tt.store %p, %y : !tt.ptr<f32>
          tt.return
        }"""
        self.compile(self.write("square.ttir", source), "sm_80")
        code = (self.folder / "k.bin").read_text()
        self.assertEqual(re.findall(r"\t(\S+)\.f(?:32|64)\s", code), ["mul.rn"])

    def test_inline_assembly_reaches_the_ptx(self):
        self.compile(TTIR / "ops" / "assembly.ttir", "sm_80")
        self.assertIn("shf.l.wrap.b32", (self.folder / "k.bin").read_text())

    def test_prints_and_assertions(self):
        command = ["tilec-sim", TTIR / "ops" / "printing.ttir", "-t", "sm_80", "--grid=1"]
        printed = self.call(*command, *self.put(x=np.int32([10, 2, 3, 4]))).stdout
        self.assertIn("pid (0, 0, 0) idx (2) 100% of: 3\n", printed)
        self.assertIn("first: 0x0000000a\n", printed)
        failed = self.call(*command, *self.put(x=np.int32([1, 2, 0, 4])), status=1)
        self.assertIn("x must be positive", failed.stderr)

    def test_from_c(self):
        for api in "vulkan", "opencl", "cuda":
            with self.subTest(api):
                self.compile(TTIR / "matmul.ttir", TARGETS[api], "--header", "kernels.h")
                refusal, sums = self.runBody(api, MATMUL)
                self.assertIn("'stride_am' must be a multiple of 16", refusal)
                self.assertEqual(sums, "4C00 4C00")

    @unittest.skipUnless(importlib.util.find_spec("triton"), "needs Triton")
    def test_the_manuals_function_runs_from_python(self):
        page = (ROOT / "docs" / "triton.md").read_text()
        script = page.partition("title=scale.py\n")[2].partition("```")[0]
        self.write("scale.py", script + "print(set(x.tolist()))\n")
        places = dict(PYTHONPATH=ROOT / "build" / "python", TILEC_CACHE_DIR=self.folder)
        self.assertEqual(self.call(sys.executable, "scale.py", **places).stdout, "{2.5}\n")
        self.compile("scale.ttir", "gfx942")


if __name__ == "__main__":
    unittest.main()
