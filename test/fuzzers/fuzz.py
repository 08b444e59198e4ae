"""Runs a fuzzer from well-formed seeds. Further arguments are libFuzzer's."""

import io
import json
import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[2]


def npy_seeds():
    for array in np.zeros(()), np.ones((2, 3), "f2", "F"), np.zeros((0, 4), bool):
        for version in (1, 0), (3, 0):
            np.lib.format.write_array(file := io.BytesIO(), array, version)
            yield file.getvalue()


def metadata_seeds():
    for source, target in [
        ("examples/transpose.mlir", "gfx942"),
        ("examples/matmul.mlir", "sm_90a"),
        ("test/threads/kernels/state.mlir", "opencl"),
        ("test/threads/kernels/state.mlir", "vulkan1.2"),
    ]:
        command = ["tilec", ROOT / source, "-t", target, "-o", "/dev/null", "--metadata", "-"]
        yield json.dumps(json.loads(subprocess.check_output(command)), separators=",:").encode()


SEEDS = {
    "NpyFuzzer": npy_seeds,
    "MetadataFuzzer": metadata_seeds,
    "ViewFuzzer": lambda: [b"64:4x32:128x1", b"0::", b"-1.5e-3", b"inf", b"255"],
    "TemplateFuzzer": lambda: [b'${N:=4} "\\"${(N + A) * -2 / 3}" // ${B}\n${B}'],
}

if __name__ == "__main__":
    fuzzer, options = (
        pathlib.Path(sys.argv[1]).resolve(),
        sys.argv[2:] or ["-seed=1", "-max_total_time=5"],
    )
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[fuzzer.name]()):
            pathlib.Path(corpus, str(number)).write_bytes(seed)
        limits = ["-timeout=10", "-rss_limit_mb=2048", "-verbosity=0"]
        # Looking for leaks needs ptrace, which some containers forbid.
        environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
        sys.exit(subprocess.call([fuzzer, corpus, *limits, *options], env=environment))
