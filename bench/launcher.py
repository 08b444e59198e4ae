"""Launches a tilec kernel on PyTorch's tensors, from its metadata alone, through ctypes.

It takes what the races pass: dense tensors, none of them empty, and f32 scalars.
"""

import ctypes
import hashlib
import json
import struct
from pathlib import Path

import torch
from expressions import Json, evaluate

CUDA = ctypes.CDLL("libcuda.so.1")

MAX_DYNAMIC_SHARED_BYTES = 8
MAP_TYPES = {1: 0, 2: 1, 4: 2, 8: 4}  # by the element's bytes
MAP_SWIZZLES = {0: 0, 32: 1, 64: 2, 128: 3}
NO_INTERLEAVE, PROMOTE_256_BYTES, ZERO_FILL = 0, 3, 0


class LaunchError(Exception):
    pass


def call(function: str, *arguments: object) -> None:
    if status := getattr(CUDA, function)(*arguments):
        raise LaunchError(f"{function} gave CUDA error {status}")


def load(path: Path) -> tuple[Json, ctypes.c_void_p]:
    """The only kernel of the metadata at `path`, and its function in PyTorch's context."""
    metadata = json.loads(path.read_text())
    code = (path.parent / metadata["object"]).read_bytes()
    if hashlib.sha256(code).hexdigest() != metadata["object_sha256"]:
        raise LaunchError(f"{path} describes another object")
    (kernel,) = metadata["kernels"]
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), code)
    call("cuModuleGetFunction", ctypes.byref(function), module, kernel["symbol"].encode())
    return kernel, function


class Launch:
    """A kernel bound to its arguments. A call enqueues it on PyTorch's current stream."""

    def __init__(self, metadata: Path, arguments: dict[str, torch.Tensor | float]) -> None:
        self.kernel, self.function = load(metadata)
        self.tensors = {n: x for n, x in arguments.items() if isinstance(x, torch.Tensor)}
        self.scalars = {n: x for n, x in arguments.items() if isinstance(x, float)}
        for precondition in self.kernel["preconditions"]:
            if not self.evaluate(precondition["condition"]):
                raise LaunchError(precondition["message"])
        self.grid = [self.evaluate(blocks) for blocks in self.kernel["grid"]]
        self.shared_bytes = self.evaluate(self.kernel["dynamic_shared_bytes"])
        call("cuFuncSetAttribute", self.function, MAX_DYNAMIC_SHARED_BYTES, self.shared_bytes)
        self.values = [ctypes.create_string_buffer(self.pack(p)) for p in self.kernel["parameters"]]
        self.addresses = (ctypes.c_void_p * len(self.values))(*map(ctypes.addressof, self.values))

    def __call__(self) -> None:
        shape = [*self.grid, *self.kernel["block"], self.shared_bytes]
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        call("cuLaunchKernel", self.function, *shape, stream, self.addresses, None)

    def evaluate(self, expression: Json) -> int:
        return int(evaluate(expression, self.leaf))

    def leaf(self, leaf: Json) -> float:
        if leaf["op"] == "value":
            return self.scalars[leaf["argument"]]
        return self.fact(leaf["op"], leaf)

    def fact(self, kind: str, subject: Json) -> int:
        """The value of a leaf or a parameter. A dense tensor's pointer is its first element's."""
        if kind == "processors":
            return int(torch.cuda.get_device_properties(0).multi_processor_count)
        tensor = self.tensors[subject["argument"]]
        if kind in ("size", "stride"):
            return int((tensor.shape if kind == "size" else tensor.stride())[subject["dimension"]])
        return int({"pointer": tensor.data_ptr(), "address": tensor.data_ptr(), "offset": 0}[kind])

    def pack(self, parameter: Json) -> bytes:
        kind, name = parameter["kind"], parameter["argument"]
        if kind == "scalar":
            return struct.pack("<f", self.scalars[name])
        if kind == "tensor_map":
            return self.encode(parameter["tensor_map"], self.tensors[name])
        return self.fact(kind, parameter).to_bytes(parameter["size"], "little")

    def encode(self, recipe: Json, tensor: torch.Tensor) -> bytes:
        width, rank = tensor.element_size(), len(recipe["box"])
        address = tensor.data_ptr() + width * self.evaluate(recipe["element_offset"])
        # The driver lists dimensions innermost first, and leaves out the innermost stride.
        sizes = [self.evaluate(size) for size in reversed(recipe["sizes"])]
        strides = [width * self.evaluate(stride) for stride in reversed(recipe["strides"][:-1])]
        memory = ctypes.create_string_buffer(256)
        aligned = (ctypes.c_char * 128).from_buffer(memory, -ctypes.addressof(memory) % 128)
        call(
            "cuTensorMapEncodeTiled",
            aligned,
            MAP_TYPES[width],
            rank,
            ctypes.c_void_p(address),
            (ctypes.c_uint64 * rank)(*sizes),
            (ctypes.c_uint64 * rank)(*strides),
            (ctypes.c_uint32 * rank)(*reversed(recipe["box"])),
            (ctypes.c_uint32 * rank)(*[1] * rank),
            NO_INTERLEAVE,
            MAP_SWIZZLES[recipe["swizzle_bytes"]],
            PROMOTE_256_BYTES,
            ZERO_FILL,
        )
        return bytes(aligned)
