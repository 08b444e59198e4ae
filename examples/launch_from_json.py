"""Launches matmul.mlir through OpenCL, knowing only what docs/metadata.md says of the JSON.

tilec matmul.mlir -t opencl && python3 launch_from_json.py matmul.json
"""

import contextlib
import ctypes
import hashlib
import json
import math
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


def signed(value: int, bits: int = 64) -> int:
    half = 1 << (bits - 1)
    return (int(value) + half) % (2 * half) - half


def unsigned(value: int) -> int:
    return value % 2**64


def truncated_quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def within(least: float, value: Any, end: float) -> Any:
    if not least <= value < end:
        raise ArithmeticError(f"{value} is out of range")
    return value


def extreme(choose: Callable[..., float]) -> Callable[[float, float], float]:
    """A NaN wins, and -0 is below 0."""
    return lambda *xs: (
        math.nan if any(map(math.isnan, xs)) else choose(xs, key=lambda x: (x, math.copysign(1, x)))
    )


# An operator that has no value raises ArithmeticError. `evaluate` wraps integers to 64 bits.
OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "eq", "lt", "le", "xor")},
    "and": operator.and_,
    "or": operator.or_,
    "min": extreme(min),
    "max": extreme(max),
    "div": lambda a, b: truncated_quotient(a, b) if isinstance(a, int) else np.divide(a, b),
    "rem": lambda a, b: a - b * truncated_quotient(a, b),
    "ceil_div": lambda a, b: -(-a // b),
    "floor_div": operator.floordiv,
    "div_unsigned": lambda a, b: unsigned(a) // unsigned(b),
    "rem_unsigned": lambda a, b: unsigned(a) % unsigned(b),
    "lt_unsigned": lambda a, b: unsigned(a) < unsigned(b),
    "shift_left": lambda a, b: a << within(0, b, 64),
    "shift_right": lambda a, b: a >> within(0, b, 64),
    "shift_right_unsigned": lambda a, b: unsigned(a) >> within(0, b, 64),
    "sign_extend": lambda a, bits: signed(a, within(1, bits, 65)),
    "to_float": float,
    "to_integer": lambda a: int(within(-(2**63), a, 2**63)),
    "round_to_f32": lambda a: float(np.float32(a)),
}


def fact(kind: str, subject: Any, arrays: Arrays) -> int:
    array = arrays[subject["argument"]]
    if kind in ("address", "offset"):
        return 0  # Each array fills a buffer of its own, which OpenCL aligns.
    extents = {"size": array.shape, "stride": [n // array.itemsize for n in array.strides]}
    return int(extents[kind][subject["dimension"]])


def evaluate(tree: Any, arrays: Arrays) -> Any:
    if isinstance(tree, int):
        return tree
    op, operands = tree["op"], tree.get("operands")
    if not operands:
        return float(tree["value"]) if op == "float" else fact(op, tree, arrays)
    if op == "select":
        return evaluate(operands[1 if evaluate(operands[0], arrays) else 2], arrays)
    with np.errstate(all="ignore"):
        result = OPERATORS[op](*(evaluate(operand, arrays) for operand in operands))
    return float(result) if isinstance(result, float) else signed(result)


def refusal(kernel: Any, arrays: Arrays) -> str | None:
    """The message of the first precondition that is false or has no value."""
    for precondition in kernel["preconditions"]:
        with contextlib.suppress(ArithmeticError):
            if evaluate(precondition["condition"], arrays):
                continue
        return str(precondition["message"])
    return None


def call(function: str, *arguments: object) -> None:
    if status := getattr(CL, function)(*arguments):
        sys.exit(f"{function} failed with {status}")


def create(function: str, *arguments: object) -> Pointer:
    getattr(CL, function).restype = Pointer
    return Pointer(getattr(CL, function)(*arguments, None) or sys.exit(f"{function} failed"))


def launch(path: Path, arrays: Arrays) -> None:
    metadata = json.loads(path.read_text())
    if metadata["schema"] != 1:
        sys.exit(f"{path} has a schema that this host does not know")
    (kernel,), code = metadata["kernels"], (path.parent / metadata["object"]).read_bytes()
    if hashlib.sha256(code).hexdigest() != metadata["object_sha256"]:
        sys.exit(f"{path} describes another object")
    if (message := refusal(kernel, arrays)) is not None:
        sys.exit(message)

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
    if min(grid) <= 0:
        return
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
