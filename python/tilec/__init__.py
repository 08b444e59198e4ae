"""Compiles GPU kernels from MLIR, and launches them on any arrays that DLPack can share.

kernels = tilec.compile("matmul.mlir", target="sm_90a", defines={"BM": 128})
kernels.matmul(a, b, c)
"""

from tilec._compiler import compile
from tilec._errors import ArgumentError, CompileError, CompileWarning, Diagnostic, Error
from tilec._kernels import Kernels, load
from tilec._runtime import Kernel, version
from tilec._triton import ttir

__version__ = version
__all__ = [
    "ArgumentError",
    "CompileError",
    "CompileWarning",
    "Diagnostic",
    "Error",
    "Kernel",
    "Kernels",
    "compile",
    "load",
    "ttir",
]
