"""Runs the commands in the manual.

Each page runs from top to bottom, in a folder that looks like a checkout with a few arrays in it.

- A code block with `title=NAME` is saved under that name.
- An `sh` block must succeed.
- In a `console` block, the first line is a command after `$ `, and the others must be in its
  output. It must fail if they quote an error, and succeed otherwise.
"""

import ctypes.util
import importlib.util
import os
import re
import shutil
import sys
import unittest

import numpy as np
from generate import llvm_prefix
from harness import has_gpu
from pages import PAGES, blocks_of
from workspace import ROOT, WorkspaceTest

# Commands that build or test tilec itself, and what runs them instead.
ELSEWHERE = {
    r"\./test\.sh|install/build\.sh|\.ci/|ninja -C build": "CI",
    r"\./quickstart\.sh": "a build of tilec, which this test must not start",
    r"same_bits\.py": "the tests conformance.*.same-bits, where there is a GPU",
}
NEEDS = {
    r"(bench|races)\.py race|_corpus|vulkan_races|python_costs|-lcuda|fuzz\.py --real -t sm_": (
        "an NVIDIA GPU",
        lambda: has_gpu("sm_90a"),
    ),
    r"bench\.py race": ("PyTorch", lambda: importlib.util.find_spec("torch")),
    r"bench\.py race|amd_loops\.py|compile_time\.py": (
        "Triton",
        lambda: importlib.util.find_spec("triton"),
    ),
    r"model_races\.py": ("torch-mlir", lambda: importlib.util.find_spec("torch_mlir")),
    r"compile_time\.py|model_races\.py": ("IREE", lambda: shutil.which("iree-compile")),
    r"-lcuda": ("the CUDA driver", lambda: ctypes.util.find_library("cuda")),
}
# A long measurement runs on a small sample, which shows that its command line is right.
SHORTER = {r"--points \d+": "--points 64 --only exp --types f32", r"-n 1000": "-n 2"}


def why_skipped(commands):
    for pattern, runner in ELSEWHERE.items():
        if re.search(pattern, commands):
            return f"left to {runner}"
    for pattern, (what, is_here) in NEEDS.items():
        if re.search(pattern, commands) and not is_here():
            return f"needs {what}"
    return None


class CommandsTest(WorkspaceTest):
    def setUp(self):
        super().setUp()
        for name in "bench", "examples", "test":
            (self.folder / name).symlink_to(ROOT / name)
        a, b = np.ones((2, 64, 64), np.float16)
        self.put(a=a, b=b, c=np.zeros_like(a), x=np.arange(256, dtype=np.float32))

    def shell(self, commands, status=0):
        for pattern, shorter in SHORTER.items():
            commands = re.sub(pattern, shorter, commands)
        # `python3` is to be the one that runs this test, which has NumPy.
        script = f'python3() {{ "{sys.executable}" "$@"; }}\nexec 2>&1\n{commands}'
        path = f"{os.environ['PATH']}:{llvm_prefix()}/bin"
        return self.call(
            "bash",
            "-eo",
            "pipefail",
            "-c",
            script,
            status=status,
            PATH=path,
            PYTHONPATH=ROOT / "build" / "python",
            TILEC_CACHE_DIR=self.folder,
        ).stdout

    def run_block(self, block):
        if reason := why_skipped(block.text):
            self.skipTest(reason)
        if block.kind == "sh":
            self.shell(block.text)
            return
        command, *quoted = block.text.splitlines()
        self.assertRegex(command, r"^\$ ")
        printed = self.shell(command[2:], status=int("error:" in block.text))
        for line in quoted:
            self.assertIn(line, printed)

    def run_page(self, page):
        if page.name == "tutorial.md":
            self.skipTest("left to builds.package, which runs it with the packaged programs")
        for block in blocks_of(page):
            if block.title:
                self.write(block.title, block.text)
            elif block.kind in ("sh", "console"):
                with self.subTest(block.text.splitlines()[0]):
                    self.run_block(block)
            elif block.kind in ("", "text"):
                self.assertNotRegex(
                    block.text, r"(?m)^(\$ |tilec\S* [^:]*$)", "label it sh or console"
                )


for one in PAGES:
    if any(block.kind in ("sh", "console", "") for block in blocks_of(one)):
        name = "test_" + one.stem.replace("-", "_")
        setattr(CommandsTest, name, lambda self, page=one: self.run_page(page))

if __name__ == "__main__":
    unittest.main(verbosity=2)
