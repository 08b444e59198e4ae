"""The benchmark's launcher passes what it is given, to the stand-in for CUDA."""

import contextlib
import dataclasses
import pathlib
import struct
import sys
import unittest

import records
from workspace import EXAMPLES, MATMUL, ROOT, WorkspaceTest

sys.path.insert(0, str(ROOT / "bench"))
import launcher

STREAM = 0x1234_5678_9ABC
A, B, C = (0x7F00_0000_0000 + (n << 24) for n in range(3))


@dataclasses.dataclass
class Matrix:
    """A row-major tensor, as PyTorch describes one."""

    address: int
    shape: tuple

    def data_ptr(self):
        return self.address

    def stride(self):
        return (*self.shape[1:], 1)


class BenchTest(WorkspaceTest):
    def bind(self, source, *flags, **arguments):
        self.enterContext(contextlib.chdir(self.folder))
        self.call("tilec", source, *flags, "-o", "k.ptx")
        metadata, cuda_flags = self.folder / "k.json", records.flags_for(self.folder / "k.ptx")
        self.assertTrue(launcher.build(metadata, pathlib.Path("tilec-link"), cuda_flags))
        return launcher.Launch(metadata, arguments, lambda: STREAM)

    def matmul(self, target, a=(256, 64)):
        matrices = dict(a=Matrix(A, a), b=Matrix(B, (64, 384)), c=Matrix(C, (256, 384)))
        return self.bind(MATMUL, "-t", target, "-DBM=128", "-DBN=128", "-DBK=64", **matrices)

    def test_pointers_sizes_and_the_stream(self):
        self.matmul("sm_80")()
        launch = records.last_launch(self.folder)
        self.assertEqual(launch["parameters"], [A, 256, 64, B, 64, 384, C, 256, 384])
        self.assertEqual(launch["stream"], STREAM)

    def test_tensor_maps(self):
        self.matmul("sm_90a")()
        maps = [x for x in records.last_launch(self.folder)["parameters"] if isinstance(x, dict)]
        tensors = {x["address"]: (x["sizes"], x["strides"], x["element_bytes"]) for x in maps}
        self.assertEqual(tensors[A], ([256, 64], [128], 2))
        self.assertEqual(tensors[B], ([64, 384], [768], 2))

    def test_a_float(self):
        arguments = dict(
            x=Matrix(A, (8, 64)), gain=Matrix(B, (64,)), y=Matrix(C, (8, 64)), eps=0.25
        )
        self.bind(EXAMPLES / "norms.mlir", "-t", "sm_80", "--kernel", "rmsnorm", **arguments)()
        (bits,) = struct.unpack("I", struct.pack("f", 0.25))
        self.assertIn(bits, records.last_launch(self.folder)["parameters"])

    def test_a_refusal_has_the_launchers_message(self):
        with self.assertRaisesRegex(launcher.LaunchError, "^matmul: "):
            self.matmul("sm_80", a=(256, 63))()
        self.assertFalse((self.folder / "launch.json").exists())

    def test_a_tensor_of_another_rank(self):
        with self.assertRaisesRegex(launcher.LaunchError, "'a' is not the memref"):
            self.matmul("sm_80", a=(256,))


if __name__ == "__main__":
    unittest.main()
