"""tilec-run as a user meets it: on objects that tilec compiled, and on bad input."""

import pathlib
import shutil
import subprocess
import tempfile
import unittest

import numpy as np

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "examples"

POKE = """
func.func @poke(%x: memref<?xf32>, %at: index) {
  %ones = arith.constant dense<1.0> : vector<4xf32>
  scf.forall (%i) in (1) {
    vector.transfer_write %ones, %x[%at] {in_bounds = [true]} : vector<4xf32>, memref<?xf32>
  }
  return
}
"""

SOFTMAX = ["softmax.json", "x=x.npy", "y=y.npy"]


class CommandLineTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.objects = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.objects / "poke.mlir").write_text(POKE)
        for source, target, output in [
            (EXAMPLES / "softmax.mlir", "vulkan1.2", "softmax.spv"),
            (EXAMPLES / "norms.mlir", "vulkan1.2", "norms.spv"),
            (EXAMPLES / "softmax.mlir", "gfx942", "amd.hsaco"),
            ("poke.mlir", "vulkan1.2", "poke.spv"),
        ]:
            subprocess.run(
                ["tilec", source, "-t", target, "-o", output], cwd=cls.objects, check=True
            )

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(self.objects, self.folder, dirs_exist_ok=True)
        self.put(x=np.ones((4, 16), np.float16), y=np.zeros((4, 16), np.float16))

    def put(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / name, array)

    def launch(self, *arguments, status=0):
        done = subprocess.run(
            ["tilec-run", *arguments], cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn("Validation Error", done.stdout)
        return done

    def refuse(self, arguments, message, status=1):
        """The run fails with the message, and leaves an older output as it was."""
        older = self.folder / "out.npy"
        older.write_text("older")
        self.assertIn(message, self.launch(*arguments, "--save", "x=out.npy", status=status).stderr)
        self.assertEqual(older.read_text(), "older")

    def test_views_of_one_file_share_memory(self):
        self.put(pool=np.zeros(128, np.float16))
        views = ["x=pool.npy:64:4x16:16x1", "y=pool.npy:64:4x16:16x1"]
        self.launch("softmax.json", "--save", "x=out.npy", *views)
        np.testing.assert_allclose(np.load(self.folder / "out.npy"), np.full((4, 16), 1 / 16), 1e-3)

    def test_bench_prints_a_time(self):
        self.assertRegex(self.launch(*SOFTMAX, "--bench").stdout, r"softmax: median [\d.]+ us")

    def test_bad_usage(self):
        self.refuse([], "metadata is required", status=2)
        self.refuse([*SOFTMAX, "--fast"], "--fast", status=2)
        self.refuse(["softmax.json", "x.npy"], "'x.npy' is not NAME=VALUE", status=2)

    def test_wrong_files(self):
        self.refuse(["none.json"], "cannot read none.json")
        self.refuse(["softmax.spv"], "softmax.spv: it is not JSON")
        shutil.copy(self.folder / "norms.spv", self.folder / "softmax.spv")
        self.refuse(SOFTMAX, "softmax.spv is not the object that softmax.json describes")

    def test_wrong_names(self):
        self.refuse(["norms.json"], "choose among rmsnorm, layernorm with --kernel")
        self.refuse(SOFTMAX[:2], "argument 'y' of kernel 'softmax' has no value: add y=FILE.npy")
        self.refuse([*SOFTMAX, "z=1"], "kernel 'softmax' has no argument 'z'")

    def test_wrong_scalar(self):
        arguments = ["norms.json", "--kernel", "rmsnorm", "x=x.npy", "y=y.npy", "gain=x.npy:0:16:1"]
        self.refuse([*arguments, "eps=1e39"], "argument 'eps': 1e39 does not fit in f32")

    def test_wrong_arrays(self):
        for array, message in [
            (np.ones((4, 16)), "x.npy: it holds float64, and the kernel takes f16"),
            (np.ones(16, np.float16), "x.npy: it has rank 1"),
            (np.ones((4, 16), np.float16, order="F"), "x.npy: it has strides 1x4"),
            (np.ones((4, 15), np.float16), "must be a multiple of 16 bytes"),
            (np.ones((4, 1032), np.float16), "a row of x is longer than BN (size(x, 1) = 1032)"),
        ]:
            with self.subTest(message):
                self.put(x=array)
                self.refuse(SOFTMAX, message)

    def test_a_kernel_out_of_bounds(self):
        self.put(x=np.zeros(8, np.float32))
        self.refuse(["poke.json", "x=x.npy", "at=6"], "x.npy: the kernel wrote outside this buffer")

    def test_an_object_for_hip(self):
        self.refuse(["amd.json", *SOFTMAX[1:]], "without them, tilec-sim runs its source")


if __name__ == "__main__":
    unittest.main()
