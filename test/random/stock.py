"""The reference: what unmodified MLIR computes from a kernel's text on the CPU."""

import ctypes
import functools
import mmap
import os
import pathlib
import re
import signal
import sys
import tempfile

import numpy as np
from programs import SECONDS, Failure, call

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "conformance"))
import harness  # noqa: F401
from harness import BF16_ROUNDING, STOCK_PASSES

# Kernels are called without wrappers, and their divisions that round need expanding.
PASSES = ["--arith-expand" if p == "--llvm-request-c-wrappers" else p for p in STOCK_PASSES]
SUPPORT = BF16_ROUNDING + "__bf16 __truncdfbf2(double x) { return __truncsfbf2(x); }\n"


@functools.cache
def llvm_folder(kind):
    return pathlib.Path(call("llvm-config-22", f"--{kind}dir", folder=".").strip())


def build_support(folder):
    """Compiles what kernels call and libgcc lacks."""
    flags = ["-O1", "-fPIC", "-c", "-xc", "-", "-o", "support.o"]
    tool("clang", *flags, folder=folder, stdin=SUPPORT)
    return folder / "support.o"


def outline_byte_casts(text):
    """The text with calls in place of its casts to and from f8, and the functions called.

    LLVM has no f8. The pass that emulates it takes on every float op in a module, and gets remf
    and 64-bit types wrong, so it sees these casts alone.
    """
    declarations, definitions = [], []

    def outline(match):
        op, operand, source, result = match.groups()
        if "f8E" not in source + result:
            return match[0]
        name = f"@cast{len(definitions)}"
        declarations.append(f"func.func private {name}({source}) -> {result}\n")
        body = f"%y = {op} %x : {source} to {result}\n return %y : {result}"
        definitions.append(f"func.func {name}(%x: {source}) -> {result} {{ {body} }}\n")
        return f"func.call {name}({operand}) : ({source}) -> {result}"

    text = re.sub(r"(arith\.(?:extf|truncf)) (%\w+) : (\S+) to (\S+)", outline, text)
    return text + "".join(declarations), "".join(definitions)


def tool(name, *flags, folder, stdin=None):
    return call(llvm_folder("bin") / name, *flags, folder=folder, stdin=stdin)


def compile_object(text, passes, path):
    steps = [
        ["mlir-opt", *passes],
        ["mlir-translate", "--mlir-to-llvmir"],
        # Tiles are arrays of rows here, and llc is far faster once those are folded away. Its
        # masked loads for AVX2 can read a lane that is off, at a width such as 24.
        ["opt", "-S", "-passes=instsimplify,adce,scalarize-masked-mem-intrin"],
        ["llc", "-O0", "-mcpu=native", "-relocation-model=pic", "-filetype=obj", "-o", path],
    ]
    for step in steps:
        text = tool(*step, folder=path.parent, stdin=text)
    return path


def build(text, folder, support):
    text, casts = outline_byte_casts(text)
    inputs = [support, compile_object(text, PASSES, folder / "kernel.o")]
    if casts:
        passes = ["--convert-arith-to-apfloat", "--convert-vector-to-llvm", *PASSES[-2:]]
        inputs.append(compile_object(casts, passes, folder / "casts.o"))
        inputs += [
            llvm_folder("lib") / "libmlir_apfloat_wrappers.so",
            f"--rpath={llvm_folder('lib')}",
        ]
    tool("ld.lld", "-shared", *inputs, "-o", "kernel.so", folder=folder)
    return folder / "kernel.so"


def shared_copy(view):
    """A copy, gaps and all, that a child process can write."""
    memory = mmap.mmap(-1, view.base.nbytes)
    memory.write(view.base.tobytes())
    offset = view.ctypes.data - view.base.ctypes.data
    return np.ndarray(view.shape, view.dtype, memory, offset, view.strides)


def native(value, original):
    """An argument's words. A memref is two pointers, then its offset, sizes and strides."""
    if not isinstance(value, np.ndarray):
        return [value]
    offset = original.ctypes.data - original.base.ctypes.data
    base, strides = value.ctypes.data - offset, [s // value.itemsize for s in value.strides]
    return [base, base, offset // value.itemsize, *value.shape, *strides]


def run(text, arguments, support):
    """Each memref after the kernel, by name. The kernel runs in a child, which may crash."""
    with tempfile.TemporaryDirectory() as scratch:
        return run_library(build(text, pathlib.Path(scratch), support), arguments)


def run_library(library, arguments):
    after = {a.name: shared_copy(a.value) for a in arguments if isinstance(a.value, np.ndarray)}
    child = os.fork()
    if not child:
        try:
            signal.alarm(SECONDS)
            for name in ("libm.so.6", "libgcc_s.so.1"):
                ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
            words = [w for a in arguments for w in native(after.get(a.name, a.value), a.value)]
            ctypes.CDLL(str(library)).kernel(*map(ctypes.c_int64, words))
            os._exit(0)
        except OSError as error:
            print(error, file=sys.stderr)
        finally:
            os._exit(1)
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        raise Failure(f"the reference ended with status {status}")
    return after
