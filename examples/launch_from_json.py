"""Launches matmul.mlir through OpenCL, knowing only what docs/metadata.md says of the JSON.

tilec matmul.mlir -t opencl && python3 launch_from_json.py matmul.json
"""

import ctypes
import hashlib
import json
import operator
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

CL = ctypes.CDLL("libOpenCL.so.1")
Size = ctypes.c_size_t
Pointer = ctypes.c_void_p
ANY_DEVICE, USE_HOST_MEMORY, FOR_READING = Size(0xFFFFFFFF), Size(8), Size(1)
Arrays = dict[str, Any]

# The operators that a tile kernel's grid and checks use, on numbers that are not negative.
OPERATORS: dict[str, Callable[..., int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "eq", "lt", "le")},
    **dict.fromkeys(("div", "div_unsigned", "floor_div"), operator.floordiv),
    **dict.fromkeys(("rem", "rem_unsigned"), operator.mod),
    **{"and": operator.and_, "or": operator.or_, "min": min, "max": max},
    "lt_unsigned": operator.lt,
    "ceil_div": lambda a, b: -(-a // b),
    "select": lambda condition, a, b: a if condition else b,
}


def fact(kind: str, subject: Any, arrays: Arrays) -> int:
    array = arrays[subject["argument"]]
    if kind in ("address", "offset"):
        return 0  # Each array fills a buffer of its own, which OpenCL aligns.
    extents = {"size": array.shape, "stride": [n // array.itemsize for n in array.strides]}
    return int(extents[kind][subject["dimension"]])


def evaluate(tree: Any, arrays: Arrays) -> int:
    if isinstance(tree, int):
        return tree
    if "operands" not in tree:
        return fact(tree["op"], tree, arrays)
    return OPERATORS[tree["op"]](*(evaluate(operand, arrays) for operand in tree["operands"]))


def call(function: str, *arguments: object) -> None:
    if status := getattr(CL, function)(*arguments):
        sys.exit(f"{function} failed with {status}")


def create(function: str, *arguments: object) -> Pointer:
    getattr(CL, function).restype = Pointer
    return Pointer(getattr(CL, function)(*arguments, None) or sys.exit(f"{function} failed"))


def launch(path: Path, arrays: Arrays) -> None:
    metadata = json.loads(path.read_text())
    (kernel,), code = metadata["kernels"], (path.parent / metadata["object"]).read_bytes()
    if hashlib.sha256(code).hexdigest() != metadata["object_sha256"]:
        sys.exit(f"{path} describes another object")
    for precondition in kernel["preconditions"]:
        if not evaluate(precondition["condition"], arrays):
            sys.exit(precondition["message"])

    platform, device = Pointer(), Pointer()
    call("clGetPlatformIDs", 1, ctypes.byref(platform), None)
    call("clGetDeviceIDs", platform, ANY_DEVICE, 1, ctypes.byref(device), None)
    context = create("clCreateContext", None, 1, ctypes.byref(device), None, None)
    queue = create("clCreateCommandQueueWithProperties", context, device, None)
    program = create("clCreateProgramWithIL", context, code, Size(len(code)))
    call("clBuildProgram", program, 0, None, None, None, None)
    function = create("clCreateKernel", program, kernel["symbol"].encode())
    buffers = {
        name: create("clCreateBuffer", context, USE_HOST_MEMORY, Size(x.nbytes), x.ctypes)
        for name, x in arrays.items()
    }

    for number, parameter in enumerate(kernel["parameters"]):
        kind, size = parameter["kind"], parameter["size"]
        value = (
            bytes(buffers[parameter["argument"]])
            if kind == "pointer"
            else fact(kind, parameter, arrays).to_bytes(size, "little")
        )
        call("clSetKernelArg", function, number, Size(size), value)
    block, grid = kernel["block"], [evaluate(blocks, arrays) for blocks in kernel["grid"]]
    sizes = (Size * 3)(*map(operator.mul, grid, block)), (Size * 3)(*block)
    call("clEnqueueNDRangeKernel", queue, function, 3, None, *sizes, 0, None, None)
    for name in (argument["name"] for argument in kernel["arguments"] if argument["written"]):
        whole = Size(0), Size(arrays[name].nbytes)
        create("clEnqueueMapBuffer", queue, buffers[name], True, FOR_READING, *whole, 0, None, None)


def main(metadata: Path) -> None:
    random = np.random.default_rng(0)
    a, b = (random.integers(-2, 3, shape).astype(np.float16) for shape in ((70, 96), (96, 136)))
    c = np.full((70, 136), np.nan, np.float16)
    launch(metadata, {"a": a, "b": b, "c": c})
    if not np.array_equal(c, a @ b):
        sys.exit("The product is wrong.")
    print("The product equals NumPy's.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
