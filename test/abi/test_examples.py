"""The programs in examples/ that launch kernels."""

import sys
import unittest

from hosts import LANGUAGES, TARGETS, HostTest
from workspace import EXAMPLES, MATMUL


class ExamplesTest(HostTest):
    def programs(self, api):
        self.compile(EXAMPLES / "scale.mlir", TARGETS[api], "--header", "kernels.h")
        for language in LANGUAGES:
            self.build(api, EXAMPLES / "c" / f"{api}.c", language)
            yield "./program"

    def expect(self, api, *parts):
        for program in self.programs(api):
            with self.subTest():
                self.needDevice(api)
                lines = sorted(self.call(program).stdout.splitlines())
                self.assertEqual(lines, [f"{part}: all 5000 elements are right" for part in parts])

    def test_vulkan(self):
        self.expect("vulkan", "Vulkan")

    def test_opencl(self):
        self.expect("opencl", "OpenCL")

    def test_cuda(self):
        self.expect("cuda", "CUDA, first thread", "CUDA, in a graph", "CUDA, second thread")

    def test_hip_links_and_says_that_there_is_no_gpu(self):
        for program in self.programs("hip"):
            done = self.call(program, status=1, HIP_VISIBLE_DEVICES="-1")
            self.assertIn("there is no AMD GPU here", done.stderr)

    def test_python_with_only_the_json(self):
        self.needDevice("opencl")
        self.compile(MATMUL, "opencl")
        done = self.call(sys.executable, EXAMPLES / "launch_from_json.py", "k.json")
        self.assertEqual(done.stdout, "The product equals NumPy's.\n")


if __name__ == "__main__":
    unittest.main(verbosity=2)
