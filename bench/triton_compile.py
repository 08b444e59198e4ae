"""Compiles one Triton kernel ahead of time, with no GPU: `triton_compile.py KERNEL TARGET`.

The tiles and the warps are those that tilec has with compile_time.py's DEFINES.
"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, m, n, k):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :]
    total = tl.zeros((128, 128), dtype=tl.float32)
    for done in range(0, k, 64):
        across, down = done + tl.arange(0, 64)[None, :], done + tl.arange(0, 64)[:, None]
        x = tl.load(a + rows * k + across, mask=(rows < m) & (across < k), other=0.0)
        y = tl.load(b + down * n + columns, mask=(down < k) & (columns < n), other=0.0)
        total = tl.dot(x, y, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), mask=(rows < m) & (columns < n))


@triton.jit
def attention(q, k, v, o, m, n, scale):
    rows, depths = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None], tl.arange(0, 128)[None, :]
    own = (tl.program_id(1) * m + rows) * 128 + depths
    queries = tl.load(q + own, mask=rows < m, other=0.0)
    top, total = tl.full((128,), float("-inf"), tl.float32), tl.zeros((128,), tl.float32)
    mean = tl.zeros((128, 128), tl.float32)
    for done in range(0, n, 64):
        keys = done + tl.arange(0, 64)
        places = (tl.program_id(1) * n + keys[:, None]) * 128 + depths
        scores = tl.dot(queries, tl.load(k + places, mask=keys[:, None] < n, other=0.0).T) * scale
        scores = tl.where(keys[None, :] < n, scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        top, total = new_top, total * fade + tl.sum(weights, 1)
        values = tl.load(v + places, mask=keys[:, None] < n, other=0.0)
        mean = tl.dot(weights.to(tl.float16), values, mean * fade[:, None])
    tl.store(o + own, (mean / total[:, None]).to(tl.float16), mask=rows < m)


@triton.jit
def softmax(x, y, n):
    columns = tl.arange(0, 1024)
    places = tl.program_id(0) * n + columns
    row = tl.load(x + places, mask=columns < n, other=float("-inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(y + places, (weights / tl.sum(weights, 0)).to(tl.float16), mask=columns < n)


def compile_kernel(name: str, target: str) -> dict[str, str]:
    """The kernel's text at each stage."""
    kernel = {"matmul": matmul, "attention": attention, "softmax": softmax}[name]
    scalars = {"m": "i32", "n": "i32", "scale": "fp32"} | ({"k": "i32"} if name == "matmul" else {})
    signature = {argument: scalars.get(argument, "*fp16") for argument in kernel.arg_names}
    is_amd = target.startswith("gfx")
    # With a promise that a buffer is under 2 GiB, Triton uses AMD's buffer instructions too.
    aligned = [["tt.divisibility", 16]]
    promises = {"i32": aligned, "*fp16": aligned + [["tt.pointer_range", 32]] * is_amd, "fp32": []}
    hints = {(number,): promises[kind] for number, kind in enumerate(signature.values())}
    chip = GPUTarget("hip", target, 64) if is_amd else GPUTarget("cuda", 90, 32)
    warps = 8 if name == "attention" and not is_amd else 4
    source = ASTSource(kernel, signature, attrs=hints)
    return dict(triton.compile(source, target=chip, options={"num_warps": warps}).asm)


if __name__ == "__main__":
    compile_kernel(*sys.argv[1:])
