#!/usr/bin/env python3
"""Checks the objects that `conform.py compile` left in a folder, with tools other than tilec."""

import argparse
import hashlib
import json
import pathlib
import re
import shutil
import subprocess
import sys

import jsonschema
from harness import Failure, call, skip
from waits import missing_waits

SCHEMA = pathlib.Path(__file__).resolve().parents[2] / "docs" / "metadata.schema.json"
VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))


def check_schema(path, metadata):
    try:
        VALIDATOR.validate(metadata)
    except jsonschema.ValidationError as error:
        raise Failure(f"{error.json_path}: {error.message}") from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != metadata["object_sha256"]:
        raise Failure("object_sha256 is not the object's")


def check_spirv(path, metadata):
    environment = metadata["requirements"]["api"] + metadata["requirements"]["api_version"]
    if metadata["target"] == "opencl":
        # spirv-val's rules for OpenCL know nothing of what its extensions allow.
        extensions = set(metadata["requirements"]["features"]) - {"cl_khr_fp64"}
        environment = "spv1.0" if extensions else "opencl2.2"
    call("spirv-val", "--target-env", environment, path)


def check_ptx(path, metadata):
    if not shutil.which("ptxas"):
        skip("ptxas is not on PATH")
    command = ["ptxas", "-v", "-arch", metadata["target"], path, "-o", path.with_suffix(".cubin")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = done.stdout + done.stderr
    spills = [int(count) for count in re.findall(r"(\d+) bytes spill", report)]
    if done.returncode or not spills or any(spills) or "serialized" in report:
        raise Failure(report.strip())


def check_hsaco(path, metadata):
    tools = pathlib.Path(call("llvm-config-22", "--bindir").strip())
    notes = call(tools / "llvm-readelf", "--notes", path)
    symbols = [f"{kernel['symbol']}.kd" for kernel in metadata["kernels"]]
    for text in ["amdhsa.kernels", metadata["target"], *symbols]:
        if text not in notes:
            raise Failure(f"the code object's notes lack {text}")
    is_matmul = any(kernel["name"] == "matmul" for kernel in metadata["kernels"])
    product = "v_mfma" if metadata["target"].startswith("gfx9") else "v_wmma"
    code = call(tools / "llvm-objdump", "-d", "--symbolize-operands", path)
    if is_matmul and product not in code:
        raise Failure(f"the product uses no {product} instruction")
    if faults := missing_waits(code, metadata["target"]):
        raise Failure(faults[0])


CHECKS = {"schema": check_schema, "spirv": check_spirv, "ptx": check_ptx, "hsaco": check_hsaco}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("folder", type=pathlib.Path)
    options = parser.parse_args()
    files, failed = sorted(options.folder.glob("*.json")), 0
    for file in files:
        metadata = json.loads(file.read_text())
        try:
            CHECKS[options.check](file.parent / metadata["object"], metadata)
        except Failure as failure:
            failed += 1
            print(f"FAIL {file.stem}: {failure}", flush=True)
    print(f"{len(files) - failed} passed, {failed} failed")
    sys.exit(1 if failed or not files else 0)


if __name__ == "__main__":
    main()
