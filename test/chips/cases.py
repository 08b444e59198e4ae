#!/usr/bin/python3
"""Cases in which a chip's own habits would change a result. Takes conform.py's options."""

import pathlib
import sys

import numpy as np

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "conformance"))

from answers import f8_values, normal, to_f8, whole  # noqa: E402
from harness import Case, main, poison, to_bf16, to_f64  # noqa: E402

F8 = ["f8E4M3FN", "f8E5M2"]
FLOATS = dict(f16=np.float16, f32=np.float32, f64=np.float64)


def case(name, kernel, make, tolerance=0, block=None, **defines):
    file, _, function = kernel.partition(".")
    source, grid = HERE / "kernels" / f"{file}.mlir", block and "1"
    return Case(name, source, function or file, make, defines, {}, grid, tolerance, block=block)


def row_end(m, n, pitch, dtype=np.float16):
    """c ends with the last row's last element, so a write past that row leaves the array."""

    def make(rng):
        a, b = whole(rng, (m, 64), np.float16, 3), whole(rng, (n, 64), np.float16, 3)
        c = np.full((m - 1) * pitch + n, 0.5, dtype)
        want = to_f64(c)
        want[np.arange(m)[:, None] * pitch + np.arange(n)] = to_f64(a) @ to_f64(b).T
        return dict(a=a, b=b, c=c), dict(c=want)

    return make


def row_ends():
    for m, n, pitch in [(1, 65, 72), (64, 3, 8), (70, 64, 72), (330, 127, 136)]:
        yield case(f"row_end_{m}x{n}", "row_end", row_end(m, n, pitch), PITCH=pitch)
    yield case("row_end_wide", "row_end", row_end(130, 333, 344), PITCH=344, BM=128, BN=128)
    make = row_end(70, 97, 100, np.float32)
    yield case("row_end_f32", "row_end", make, PITCH=100, OUT="f32", CAST="bitcast")


def f8_sum(kind, m, n, k, subtracts=False):
    """The terms are positive, so the bits that a short accumulator drops all count against it."""

    def make(rng):
        a, b = (to_f8(rng.random((rows, k)), kind) for rows in (m, n))
        product = f8_values(kind)[a] @ f8_values(kind)[b].T
        c = normal(rng, (m, n), "f32") if subtracts else poison((m, n), np.float32)
        return dict(a=a, b=b, c=c), dict(c=c - product if subtracts else product)

    return make


def f8_small_step(rng):
    """The accumulator has all of f32's digits before the product, and must keep them."""
    a, b = (to_f8(whole(rng, (64, 64), np.float64, 2), F8[0]) for _ in range(2))
    c = whole(rng, (64, 64), np.float32, 1 << 23)
    return dict(a=a, b=b, c=c), dict(c=c - f8_values(F8[0])[a] @ f8_values(F8[0])[b].T)


def every_f8(kind):
    """Each row of a has one byte among zeros, at any place along k. NaNs and infinities too."""

    def make(rng):
        a = np.zeros((256, 64), np.uint8)
        a[np.arange(256), rng.integers(0, 64, 256)] = np.arange(256)
        b = to_f8(rng.choice([-3, -1, 0.5, 2], (16, 64)), kind)
        want = (f8_values(kind)[a][:, None] * f8_values(kind)[b]).sum(2)
        return dict(a=a, b=b, c=poison((256, 16), np.float32)), dict(c=want)

    return make


def f8_products():
    # Unpromoted, the sums of 2048 are 3% short.
    for kind in F8:
        yield case(f"long_sum_{kind}", "wide_product", f8_sum(kind, 64, 64, 2048), 2e-3, T=kind)
        yield case(f"every_{kind}", "wide_product", every_f8(kind), T=kind)
    for bn, bk in [(64, 256), (192, 128), (256, 32)]:
        make = f8_sum(F8[0], 20, bn, 1024)
        yield case(f"long_sum_{bn}x{bk}", "wide_product", make, 2e-3, T=F8[0], BN=bn, BK=bk)
    make = f8_sum(F8[0], 20, 64, 2048, subtracts=True)
    yield case("long_sum_from_registers", "wide_product.subtract", make, 2e-3, T=F8[0])
    yield case("f8_keeps_its_accumulator", "wide_product.subtract", f8_small_step, T=F8[0])


def product(m, n, k, subtracts=False):
    def make(rng):
        a, b = whole(rng, (m, k), np.float16, 8), whole(rng, (n, k), np.float16, 8)
        c, sums = whole(rng, (m, n), np.float32), to_f64(a) @ to_f64(b).T
        return dict(a=a, b=b, c=c), dict(c=c - sums if subtracts else sums)

    return make


def two_products(rng):
    a, few, b = (whole(rng, (rows, 1024), np.float16, 8) for rows in (64, 16, 192))
    c, d = poison((64, 192), np.float32), poison((16, 192), np.float32)
    wanted = dict(c=to_f64(a) @ to_f64(b).T, d=to_f64(few) @ to_f64(b).T)
    return dict(a=a, few=few, b=b, c=c, d=d), wanted


def unfused(dtype, sign):
    """c cancels the rounded product. A fused multiply-add leaves the rounding error, and not 0."""

    def make(rng):
        a, b = (rng.uniform(1, 2, 1000).astype(dtype) for _ in range(2))
        return dict(a=a, b=b, c=sign * (a * b), y=poison(1000, dtype)), dict(y=np.zeros(1000))

    return make


def unfused_cases():
    for kind, dtype in FLOATS.items():
        for op, sign in dict(addf=-1, subf=1).items():
            yield case(f"unfused_{op}_{kind}", "unfused", unfused(dtype, sign), T=kind, OP=op)
    for op in "PRODUCT", "SUM":
        make = unfused(np.float32, -1)
        yield case(f"unfused_if_only_the_{op.lower()}_allows", "unfused", make, **{op: "contract"})


def subnormal_operands(kind):
    """All of a is subnormal, and b so large that each product is normal and each sum exact."""
    narrow, *units = (
        (to_bf16, 2.0**-133, 2.0**120) if kind == "bf16" else (np.float16, 2**-24, 2048)
    )

    def make(rng):
        a, b = (narrow(rng.integers(1, 8, (64, 64)) * unit) for unit in units)
        return dict(a=a, b=b, c=poison((64, 64), np.float32)), dict(c=to_f64(a) @ to_f64(b).T)

    return make


def narrowed_zero(rng):
    a, b = (rng.choice(np.float32([0.0, -0.0, 1.5, -2]), 500) for _ in range(2))
    bits = (a * b).astype(np.float16).view(np.int16)
    return dict(a=a, b=b, y=poison(500, np.int16)), dict(y=bits)


def atomic_pairs(rng):
    """Every pair of some values: subnormal ones, and those on each side of where they count."""
    powers = np.float32(2.0 ** np.array([-149, -127, -126, -125, -103, -102, -101, -100, 0]))
    sizes = np.concatenate([powers, np.nextafter(powers, np.float32(0))])
    x, y = (grid.ravel().copy() for grid in np.meshgrid(*[np.concatenate([sizes, -sizes])] * 2))
    return dict(x=x, y=y, old=poison(x.size, np.float32)), dict(y=x + y, old=y.copy())


def atomic_tiles(rng):
    args, wanted = atomic_pairs(rng)
    order = rng.permutation(args["x"].size)
    return dict(x=args["x"][order], y=args["y"][order]), dict(y=wanted["y"][order])


def atomic_runs(rng):
    """Most runs have only ordinary terms, for which Hopper has one instruction. The last is cut."""
    args, _ = atomic_pairs(rng)
    x, y = (whole(rng, 40 * args["x"].size + 3, np.float32) + np.float32(0.5) for _ in range(2))
    places = rng.choice(x.size, args["x"].size, replace=False)
    x[places], y[places] = args["x"], args["y"]
    return dict(x=x, y=y), dict(y=x + y)


def atomic_crowd(rng):
    """Many add to each element at once. The terms are subnormal or zero, so any order is exact."""
    x = (rng.integers(0, 3, 300, np.int32) * 1000).view(np.float32)
    args = dict(x=x, y=np.zeros(3, np.float32), old=poison(300, np.float32))
    return args, dict(y=to_f64(x).reshape(-1, 3).sum(0), old=None)


def far_read(rng):
    args = dict(x=whole(rng, 8, np.int32), start=2**63 - 1, y=poison(16, np.int32))
    return args, dict(y=np.full(16, -1))


def shuffle(lanes, mode, offset, width, active):
    def make(rng):
        x, own = rng.permutation(lanes).astype(np.int32), np.arange(lanes)
        source = dict(xor=own ^ offset, up=own - offset, down=own + offset, idx=0 * own + offset)
        valid = (own < width) & (source[mode] >= 0) & (source[mode] < width)
        want = x
        for _ in range(2):
            want = np.where(own < active, np.where(valid, want[source[mode] % lanes], -1), want)
        return dict(x=x, y=poison(lanes, np.int32), offset=offset, active=active), dict(y=want)

    return make


def shuffles(lanes):
    """A name that starts with warp32 or warp64 is for chips whose warps have that many lanes."""
    for mode in "xor", "up", "down", "idx":
        for offset, width, active in [
            (3, lanes, lanes),
            (3, 12, 12),
            (-2, 12, 20),
            (lanes + 1, lanes, lanes),
        ]:
            name = f"warp{lanes}_shuffle_{mode}_{offset}_among_{width}_of_{active}"
            make = shuffle(lanes, mode, offset, width, active)
            yield case(name, "threads.shuffle", make, block=str(lanes), MODE=mode, WIDTH=width)


CASES = [
    *row_ends(),
    *f8_products(),
    case("refill_after_reads", "wide_product", product(64, 64, 1024), BM=32, BN=32),
    case("refill_by_producer", "refill_by_producer", two_products),
    case("store_after_reads", "wide_product.subtract", product(70, 72, 128, subtracts=True)),
    *unfused_cases(),
    *(case(f"subnormal_{t}", "wide_product", subnormal_operands(t), T=t) for t in ("f16", "bf16")),
    case("narrowed_zero", "narrowed_zero", narrowed_zero),
    case("atomic_subnormals", "atomic_add", atomic_pairs),
    case("atomic_tiles", "atomic_add.by_tiles", atomic_tiles),
    case("atomic_runs", "atomic_add.by_tiles", atomic_runs, ALIGN=16),
    case("atomic_crowd", "atomic_add", atomic_crowd),
    case("far_read", "far_read", far_read),
    *shuffles(32),
    *shuffles(64),
]

if __name__ == "__main__":
    main(CASES)
