#!/usr/bin/python3
"""Upstream's less common ops and types, and what its transform dialect makes of linalg."""

import dataclasses
import pathlib
import tempfile

import numpy as np
from cases import case, harness


def rows(answer):
    def make(rng):
        x = rng.integers(-100, 100, (6, 24), np.int32)
        y = answer(x).astype(np.int32)
        return dict(x=x, y=harness.poison(y.shape, np.int32)), dict(y=y)

    return make


def switched(x):
    return np.stack([x[0], 2 * x[1], x[2], x[3], x[4] * x[4], x[5]])


def extended(rng):
    x = np.array([-(2**31), -1, 0, 2, 3, 4, 2**16, 2**31 - 1], np.int32)
    return dict(x=x, y=harness.poison(8, np.int32)), dict(y=x < 3)


# Each takes its operands as unsigned numbers, then as signed ones.
INTEGER_OPS = dict(
    addi=lambda u, v, s, t: u + v,
    subi=lambda u, v, s, t: u - v,
    muli=lambda u, v, s, t: u * v,
    minsi=lambda u, v, s, t: np.minimum(s, t),
    maxui=lambda u, v, s, t: np.maximum(u, v),
    divui=lambda u, v, s, t: u // v,
    remsi=lambda u, v, s, t: np.fmod(s, t),
    divsi=lambda u, v, s, t: np.trunc(s / t).astype(int),
    shrsi=lambda u, v, s, t: s >> v,
    shli=lambda u, v, s, t: u << v,
)


def every_pair(op, width):
    """All operands for which the op is defined, and its results, as unsigned numbers."""

    def signed(x):
        return x - (x >> (width - 1) << width)

    u, v = np.divmod(np.arange(4**width), 2**width)
    if op.startswith("sh"):
        v %= width
    if op.startswith(("div", "rem")):
        v[(v == 0) | ((u == 2 ** (width - 1)) & (signed(v) == -1))] = 1
    return u, v, INTEGER_OPS[op](u, v, signed(u), signed(v)) % 2**width


def nibbles(op):
    x, y, z = ((n | n[::-1] << 4).astype(np.int8) for n in every_pair(op, 4))
    return lambda rng: (dict(x=x, y=y, z=~z), dict(z=z))


def bits(op):
    x, y, z = (n.astype(bool) for n in every_pair(op, 1))
    return lambda rng: (dict(x=x, y=y, z=~z), dict(z=z))


def remainder(dtype):
    def make(rng):
        size = np.dtype(dtype).itemsize
        x, y = (np.frombuffer(rng.bytes(128 * size), dtype).copy() for _ in range(2))
        x[:6], y[:6] = [5.5, -5.5, 1, np.inf, 7, 0], [2, 2, 0, 3, -np.inf, 1]
        with np.errstate(invalid="ignore"):
            return dict(x=x, y=y, z=np.ones(128, dtype)), dict(z=np.fmod(x, y))

    return make


def remainder_by(divisor):
    def make(rng):
        x = np.float16([2048, -4096, *rng.integers(-30000, 30000, 6)])
        return dict(x=x, z=np.ones_like(x)), dict(z=np.fmod(x, divisor))

    return make


def matmul(m, n, k, dtype):
    def make(rng):
        a, b = (rng.integers(-9, 10, shape).astype(dtype) for shape in ((m, k), (k, n)))
        c = rng.integers(-9, 10, (m, n)).astype(np.float32)
        return dict(a=a, b=b, c=c), dict(c=c + a.astype(np.float64) @ b)

    return make


def generic(m, n):
    def make(rng):
        x, scale, top = (rng.integers(-99, 0, s).astype(np.float32) for s in ((n, m), n, m))
        scale, top = -scale, 9 * top
        scores = x * scale[:, None] + np.arange(n)[:, None]
        return dict(x=x, scale=scale, top=top), dict(top=np.maximum(top, scores.max(axis=0)))

    return make


def vectorized(one, folder):
    """The case with the kernel that its source's transform script makes. The script stays."""
    tools = pathlib.Path(harness.call("llvm-config-22", "--bindir").strip())
    text = harness.call(tools / "mlir-opt", "--transform-interpreter", stdin=harness.expand(one))
    source = folder / f"{one.name}.mlir"
    source.write_text(text)

    def make(rng):  # printing has numbered the arguments
        arguments, wanted = one.make(rng)
        names = {name: f"arg{n}" for n, name in enumerate(arguments)}
        return tuple({names[name]: x for name, x in d.items()} for d in (arguments, wanted))

    return dataclasses.replace(one, source=source, make=make, defines={})


NAMED = "{create_named_contraction}"
STATIC = dict(M=128, N=64, K=48)
LINALG = [
    case("linalg_matmul_static", "linalg_matmul", matmul(128, 64, 48, "f2"), **STATIC),
    case("linalg_matmul_ragged", "linalg_matmul", matmul(70, 40, 24, "f2"), M=70, N=40, K=24),
    case("linalg_matmul_dynamic", "linalg_matmul", matmul(70, 40, 56, "f2")),
    case("linalg_matmul_f32", "linalg_matmul", matmul(70, 36, 20, "f4"), T="f32"),
    case("linalg_matmul_named", "linalg_matmul", matmul(70, 40, 56, "f2"), HOW=NAMED),
    case("linalg_generic_static", "linalg_generic", generic(64, 48), M=64, N=48),
    case("linalg_generic_dynamic", "linalg_generic", generic(45, 53)),
]
CASES = [
    case("inner_forall", "control.inner_forall", rows(lambda x: x + np.arange(6)[:, None] % 2)),
    case("parallel", "control.parallel", rows(lambda x: x.sum(axis=0, keepdims=True))),
    case("switch", "control.switch", rows(switched)),
    case("affine", "control.affine", rows(lambda x: x + 1)),
    case("extended", "extended", extended),
    *(case(f"i4_{op}", "arithmetic.nibbles", nibbles(op), OP=op) for op in INTEGER_OPS),
    *(case(f"i1_{op}", "arithmetic.bits", bits(op), OP=op) for op in list(INTEGER_OPS)[:6]),
    *(case(f"remf_f{8 * n}", "remainder", remainder(f"f{n}"), T=f"f{8 * n}") for n in (2, 4, 8)),
    *(
        case(f"remf_by_{n}", "remainder.by_constant", remainder_by(n), T="f16", DIVISOR=n)
        for n in (2048.0, 2000.0)
    ),
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        harness.main(CASES + [vectorized(one, pathlib.Path(scratch)) for one in LINALG])
