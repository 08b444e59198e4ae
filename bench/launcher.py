"""Launches a tilec kernel on PyTorch's tensors through its generated C launcher.

`build` compiles the launcher into a shared library, and `Launch` calls that through ctypes. So a
race launches a kernel exactly as a user's program does. Scalars are f32, f64 or index.
"""

import ctypes
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
CUDA_FLAGS = [f"-I{CUDA}/include", f"-L{CUDA}/lib64/stubs", "-lcuda"]
SCALAR_TYPES: dict[str, Any] = {
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "index": ctypes.c_int64,
}


class LaunchError(Exception):
    pass


class Tensor(Protocol):
    """What a launch needs of a torch.Tensor."""

    @property
    def shape(self) -> Sequence[int]: ...
    def stride(self) -> Sequence[int]: ...
    def data_ptr(self) -> int: ...


class Status(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int), ("driver_code", ctypes.c_int), ("message", ctypes.c_char_p))

    def check(self) -> None:
        if self.code:
            cause = f" (CUDA error {self.driver_code})" if self.driver_code else ""
            raise LaunchError(self.message.decode() + cause)


def build(metadata: Path, tilec_link: Path, cuda_flags: Sequence[str] = CUDA_FLAGS) -> bool:
    """Makes the library that `Launch` loads, beside the metadata. Returns whether that worked."""
    library = metadata.with_suffix(".so")
    library.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        header, source = Path(folder, "raced.h"), Path(folder, "raced.c")
        commands: list[list[str | Path]] = [
            [tilec_link, metadata, "-o", header, "--source", source],
            ["cc", "-O2", "-shared", "-fPIC", source, *cuda_flags, "-o", library],
        ]
        return all(subprocess.run(command, check=False).returncode == 0 for command in commands)


def as_memref(tensor: Tensor) -> ctypes.Structure:
    extents = ctypes.c_int64 * len(tensor.shape)

    class Memref(ctypes.Structure):
        _fields_ = (
            ("data", ctypes.c_uint64),
            ("sizes", extents),
            ("strides", extents),
            ("offset", ctypes.c_int64),
        )

    return Memref(tensor.data_ptr(), extents(*tensor.shape), extents(*tensor.stride()), 0)


def as_c_value(described: Any, value: Tensor | float) -> object:
    """`described` is an argument in the metadata. ctypes would pass anything, so this checks."""
    if isinstance(value, float | int):
        if described["kind"] == "scalar" and described["type"] in SCALAR_TYPES:
            return SCALAR_TYPES[described["type"]](value)
    elif described["kind"] == "memref" and len(value.shape) == len(described["shape"]):
        return as_memref(value)
    raise LaunchError(f"'{described['name']}' is not the {described['kind']} that the kernel takes")


class Launch:
    """The only kernel of an object, bound to its arguments, in this thread's CUDA context.

    A call enqueues it on the stream that `stream` then gives.
    """

    def __init__(
        self, metadata: Path, arguments: Mapping[str, Tensor | float], stream: Callable[[], int]
    ) -> None:
        (kernel,) = json.loads(metadata.read_text())["kernels"]
        self.arguments = arguments  # The tensors must outlive the pointers to them.
        self.values = [as_c_value(one, arguments[one["name"]]) for one in kernel["arguments"]]
        self.stream = stream
        library = ctypes.CDLL(str(metadata.with_suffix(".so").resolve()))
        self.function = library[f"raced_{kernel['name']}"]
        self.function.restype = library.raced_load.restype = Status
        self.handle = ctypes.c_void_p()
        library.raced_load(ctypes.byref(self.handle)).check()

    def __call__(self) -> None:
        self.function(self.handle, ctypes.c_void_p(self.stream()), *self.values).check()
