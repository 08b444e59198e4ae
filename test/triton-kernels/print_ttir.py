"""Rewrites ttir/ with the installed Triton. NAME-X.Y.ttir is version X.Y's, the rest 3.6's."""

import inspect
import re

import cases
import kernels
import numpy as np
import op_kernels
import ops
import tilec
import triton

POINTERS = dict(bool="*i1", uint8="*u8", uint16="*bf16", float16="*fp16", float32="*fp32")


def type_of(x):
    """As a launch by Triton would specialize it."""
    if isinstance(x, np.ndarray):
        return POINTERS.get(x.dtype.name, f"*i{8 * x.itemsize}") + ":16"
    if isinstance(x, float):
        return "fp32"
    return ("i32" if x < 2**31 else "i64") + (":16" if x % 16 == 0 else "")


def rewrite(path, function, args, debug=False):
    """An argument that is missing has its default, or else is 1."""
    parameters = inspect.signature(function.fn).parameters
    ones = {n: 1 for n, p in parameters.items() if n not in args and p.default is p.empty}
    text = tilec.ttir(function, {n: type_of(x) for n, x in args.items()}, ones, debug=debug)
    path.write_text(re.sub(r'"[^"\n]*/(\w+\.py)"', r'"\1"', text))


if __name__ == "__main__":
    version = ".".join(triton.__version__.split(".")[:2])
    for module, suite in (kernels, cases), (op_kernels, ops):
        for case in suite.CASES:
            if (case.source.stem.partition("-")[2] or "3.6") == version:
                args = inspect.unwrap(case.make)(np.random.default_rng(0))[0]
                # Inductor compiles with debug, which keeps its assertions.
                debug = case.kernel == "embedding_rmsnorm"
                rewrite(case.source, getattr(module, case.kernel), args, debug)
    if version == "3.6":
        x = np.int32([0])
        rewrite(ops.TTIR / "assembly.ttir", op_kernels.assembly, dict(x=x, y=x))
        rewrite(ops.TTIR / "printing.ttir", op_kernels.printing, dict(x=x), debug=True)
