#!/usr/bin/python3
"""Products with fewer rows or columns than a matrix instruction has. Takes conform.py's options."""

import pathlib
import sys

import numpy as np

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "conformance"))

from answers import to_f8, whole  # noqa: E402
from harness import Case, main, poison, to_bf16, to_f64  # noqa: E402

KERNELS = HERE / "kernels.mlir"
DECODE = HERE.parents[1] / "bench" / "kernels" / "decode_page.mlir"
ENCODINGS = dict(f16=np.float16, bf16=to_bf16, i8=np.int8, f8E4M3FN=lambda x: to_f8(x, "f8E4M3FN"))


def case(name, kernel, make, bm, bn, **defines):
    if defines.get("T") == "i8":
        defines |= dict(SUM="i32", ZERO=0)
    defines |= dict(BM=bm, BN=bn)
    return Case(f"{name}_{bm}x{bn}", KERNELS, kernel, make, defines, tolerance=0, alone=True)


def ordering(instruction):
    return f'tile.schedule = #tile.schedule<products = [<instruction = "{instruction}">]>'


def linear(name, bm, bn, k=208, **defines):
    """Two tiles each way, of which the second is ragged."""
    kind, m, n = defines.get("T", "f16"), 2 * bm - bm // 3, (2 * bn - bn // 3 + 3) // 4 * 4

    def make(rng):
        a, b, c = (whole(rng, shape, np.float64, 3) for shape in [(m, k), (n, k), (m, n)])
        encode, sums = ENCODINGS[kind], np.int32 if kind == "i8" else np.float32
        return dict(a=encode(a), b=encode(b), c=c.astype(sums)), dict(c=c + a @ b.T)

    return case(name, "linear", make, bm, bn, **defines)


def not_finite(bm, bn):
    """An infinity or a NaN spoils its own row or column, and no other."""

    def make(rng):
        a, b = (rng.integers(1, 4, (rows, 64)).astype(np.float16) for rows in (bm, bn))
        a[0, 5], a[-1, 40], b[1, 7], b[-1, 63] = np.inf, np.nan, -np.inf, np.nan
        with np.errstate(invalid="ignore"):
            want = (to_f64(a)[:, None] * to_f64(b)).sum(2)
        return dict(a=a, b=b, c=np.zeros((bm, bn), np.float32)), dict(c=want)

    return case("not_finite", "linear", make, bm, bn)


def turned(bm, bn):
    def make(rng):
        a, b = (whole(rng, (100, columns), np.float16, 3) for columns in (40, 72))
        return dict(a=a, b=b, c=poison((40, 72), np.float32)), dict(c=to_f64(a).T @ to_f64(b))

    return case("turned", "turned", make, bm, bn)


def margins(name, bm, bn, **defines):
    def make(rng):
        a, b = (rng.choice(np.float16([-1, 0.5, 1, 2]), (rows, 64)) for rows in (bm, bn))
        product = 1 / to_f64(a) @ (1 / to_f64(b)).T
        sums = dict(rows=poison(bm, np.float32), columns=poison(bn, np.float32))
        return dict(a=a, b=b, **sums), dict(rows=product.sum(1), columns=product.sum(0))

    return case(name, "margins", make, bm, bn, **defines)


def batched(bm, bn):
    def make(rng):
        a, b = (whole(rng, (4, rows, 64), np.float16, 3) for rows in (bm, bn))
        want = to_f64(a) @ to_f64(b).transpose(0, 2, 1)
        return dict(a=a, b=b, c=poison((4, bm, bn), np.float32)), dict(c=want)

    return case("batched", "batched", make, bm, bn)


def decode(group):
    """Paged attention, whose two products are chained. Heads past `group` are not computed."""

    def make(rng):
        q, k, v = (to_bf16(rng.normal(size=(n, 8, m, 128))) for n, m in [(1, 4), (7, 16), (7, 16)])
        pages, length, scale = rng.permutation(7).astype(np.int32), 103, 128**-0.5
        keys, values = (np.hstack(to_f64(x)[pages])[:, :length] for x in (k, v))
        weights = np.exp(to_f64(q)[0] @ keys.transpose(0, 2, 1) * scale)
        totals = weights.sum(2, keepdims=True)
        wanted = dict(parts=weights @ values / totals, lses=np.log2(totals[..., 0]))
        for name, want in wanted.items():
            want[:, group:] = np.nan
            wanted[name] = want[None, :, None]
        outputs = {name: poison(want.shape, np.float32) for name, want in wanted.items()}
        inputs = dict(q=q, kcache=k, vcache=v, pages=pages[None], lengths=np.int32([length]))
        return dict(**inputs, **outputs, scale=scale), wanted

    return Case(f"decode_{group}", DECODE, "decode", make, dict(G=group), tolerance=6e-3)


CASES = [
    *(linear("rows", bm, 64) for bm in (1, 2, 3, 4, 7, 8, 12, 16, 24, 32, 48)),
    *(linear("columns", bm, bn) for bm, bn in [(32, 2), (16, 5), (4, 4), (3, 6), (2, 24)]),
    *(linear("panels", bm, bn) for bm, bn in [(32, 128), (8, 256), (16, 192), (96, 128)]),
    *(linear(t, bm, 64, T=t, BK=128) for t in ("bf16", "i8", "f8E4M3FN") for bm in (4, 16)),
    # On Hopper, sums this long are split across a cluster.
    *(linear("long", bm, 64, k=4104) for bm in (1, 5, 12, 32)),
    linear("promoted", 32, 128, k=528, T="f8E4M3FN", BK=256),
    *(
        linear(f"warps_{warps}", bm, bn, HINTS=f"tile.warps = {warps}")
        for warps, bm, bn in [(1, 4, 32), (3, 6, 48), (3, 3, 16), (8, 16, 128), (12, 8, 192)]
    ),
    *(not_finite(*shape) for shape in [(4, 16), (5, 32), (16, 4), (16, 64)]),
    *(turned(*shape) for shape in [(4, 32), (8, 64), (32, 64), (16, 128)]),
    *(margins("margins", *shape) for shape in [(1, 32), (4, 16), (5, 16), (12, 8), (6, 3)]),
    *(batched(*shape) for shape in [(1, 16), (4, 16), (8, 8), (5, 2)]),
    *(decode(group) for group in (1, 3, 4)),
    # A schedule may order what the compiler would not choose.
    linear("nvidia_repeats", 4, 64, HINTS=ordering("mma.m16n8k16.f16")),
    linear("nvidia_swaps", 64, 64, HINTS=ordering("mma.m16n8k16.f16+swapped")),
    linear("hopper_swaps", 128, 128, HINTS=ordering("wgmma.m64k16.f16+swapped")),
    margins("hopper_swaps_computed", 16, 64, HINTS=ordering("wgmma.m64k16.f16+swapped")),
]

if __name__ == "__main__":
    main(CASES)
