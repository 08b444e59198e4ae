#!/usr/bin/python3
"""Runs the conformance cases, as tilec compiles them for sm_120a, on a Hopper GPU.

That has all of sm_120a's instructions but those for block scales, so only LLVM's back end need be
told of another chip. The GPU then checks TMA into one block, and producers that feed mma.sync.
"""

import argparse
import hashlib
import json
import pathlib
import shutil
import subprocess
import sys

import conform
import harness

CASES = [case for case in conform.CASES if not case.name.startswith("scaled_")]


def prepare(case, folder):
    """Gives its PTX."""
    harness.compile_case(case, "sm_120a", folder)
    ir, ptx, metadata = (folder / f"{case.name}.{suffix}" for suffix in ("ll", "ptx", "json"))
    flags = [*harness.define_flags(case), *(["--kernel", case.kernel] if case.alone else [])]
    harness.call("tilec", case.source, "-t", "sm_120a", *flags, "--emit", "llvm", "-o", ir)
    harness.call("llc-22", "-mcpu=sm_90a", "-mattr=+ptx87", "-nvptx-short-ptr", ir, "-o", ptx)
    fields = json.loads(metadata.read_text().replace("sm_120a", "sm_90a"))
    fields["object_sha256"] = hashlib.sha256(ptx.read_bytes()).hexdigest()
    metadata.write_text(json.dumps(fields))
    harness.call("ptxas", "-arch", "sm_90a", ptx, "-o", ptx.with_suffix(".cubin"))
    return ptx.read_text()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["prepare", "launch"], help="these may be on two machines")
    parser.add_argument("objects", type=pathlib.Path)
    options = parser.parse_args()
    if options.step == "launch":
        command = [sys.executable, conform.__file__, "launch", "-t", "sm_90a", "-k", "^(?!scaled_)"]
        command += ["--objects", options.objects, "--skip-without-device"]
        sys.exit(subprocess.run(command, check=False).returncode)
    if not shutil.which("ptxas"):
        harness.skip("ptxas is not on PATH")
    options.objects.mkdir(parents=True, exist_ok=True)
    with_roles = sum("setmaxnreg" in prepare(case, options.objects) for case in CASES)
    print(f"{with_roles} of {len(CASES)} cases have roles")
    sys.exit(not with_roles)
