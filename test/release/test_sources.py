"""Sources from release 0.1.0 still compile, and give the right results."""

import pathlib
import unittest

import dropout
import numpy as np
from workspace import WorkspaceTest

SOURCES = pathlib.Path(__file__).resolve().parent / "sources"
TARGETS = ["sm_80", "sm_90a", "gfx942", "vulkan1.2"]


class SourcesTest(WorkspaceTest):
    def expect(self, source, targets, arguments, name, wanted, flags=()):
        """Runs SPIR-V on lavapipe, and the other targets in the simulator."""
        for target in targets:
            with self.subTest(target):
                options = [SOURCES / source, "-t", target, *flags]
                self.call("tilec", *options, "-o", "k.bin")
                runner = ["tilec-run", "k.json"] if "vulkan" in target else ["tilec-sim", *options]
                self.call(*runner, *arguments, f"--save={name}=out.npy")
                np.testing.assert_array_equal(np.load(self.folder / "out.npy"), wanted)

    def expectProduct(self, source, targets, flags=(), result=np.float16, is_transposed=False):
        random = np.random.default_rng(0)
        a, b = (
            random.integers(-2, 3, shape).astype(np.float16) for shape in ((70, 136), (136, 72))
        )
        c = np.full((70, 72), np.nan, result)
        arguments = self.put(a=a, b=b.T.copy() if is_transposed else b, c=c)
        self.expect(source, targets, arguments, "c", a @ b, flags)

    def test_templates_and_hints(self):
        self.expectProduct("matmul.mlir", TARGETS, ["-DBM=32", "-DSTAGES=2"])

    def test_a_schedule_written_with_tile_stage(self):
        self.expectProduct("matmul_scheduled.mlir", TARGETS, result=np.float32)

    def test_the_tile_dialect(self):
        self.expectProduct("matmul_explicit.mlir", ["sm_80"], is_transposed=True)
        self.expectProduct(
            "matmul_explicit.mlir", ["sm_90a"], ["-DENGINE=tensor"], is_transposed=True
        )

    def test_state_and_a_hidden_argument(self):
        arguments = [*self.put(x=dropout.X, y=-dropout.X), *dropout.OPTIONS]
        self.expect("dropout.mlir", TARGETS, arguments, "y", dropout.result())

    def test_a_thread_kernel(self):
        x = np.arange(128, dtype=np.int32)
        arguments = [*self.put(x=x), "--grid=2", "--block=64"]
        self.expect("program.mlir", TARGETS, arguments, "x", x * x, ["--kernel=apply"])


if __name__ == "__main__":
    unittest.main()
