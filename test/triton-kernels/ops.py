"""The arguments and right answers of op_kernels.py. Same options as conform.py."""

import math
import pathlib

import numpy as np
from answers import f8_values, normal, whole
from harness import Case, main, poison, to_f64

TTIR = pathlib.Path(__file__).parent / "ttir" / "ops"
CASES = []
f16, f32, i32, i64 = np.float16, np.float32, np.int32, np.int64
LANES = np.arange(32)


def case(grid="1", tolerance=0):
    def add(make):
        name = make.__name__
        CASES.append(Case(name, TTIR / f"{name}.ttir", name, make, grid=grid, tolerance=tolerance))
        return make

    return add


def answered(args, **wanted):
    """An output that is not among the arguments starts as poison. It is (right value, type)."""
    for name, want in wanted.items():
        if name not in args:
            args[name], wanted[name] = poison(np.shape(want[0]), want[1]), want[0]
    return args, wanted


@case("2")
def wrapping(rng):
    x, row, lanes = whole(rng, 128, f32), np.arange(2)[:, None], np.arange(64)
    y = x.reshape(2, 64) + 2 * x[lanes] + 4 * x[(lanes + row) * 1664525**2 & 127]
    return answered(dict(x=x, big=2**31 - 1, step=2**30), y=(y, f32))


@case("2")
def wrapping_product(rng):
    a, b = whole(rng, (45, 64), f16, 9), whole(rng, (64, 32), f16, 9)
    return answered(dict(a=a, b=b, M=45, stride=64, jump=2**27), c=(to_f64(a) @ b, f32))


@case("2")
def wrapped_rows(rng):
    a, b = whole(rng, (45, 96), f16, 9), whole(rng, (96, 32), f16, 9)
    c = to_f64(a) @ b
    sums = c[np.arange(64) % 45].reshape(2, 32, 32).sum(1)
    return answered(dict(a=a, b=b, M=45, K=96), c=(c, f32), sums=(sums, f32))


@case()
def backwards(rng):
    x = whole(rng, 96, f32)
    return answered(dict(x=x, stride=-1, n=96), y=(x[::-1], f32))


@case("3")
def chosen_pointers(rng):
    x, y, z = whole(rng, (3, 64), f32)
    common = y[:32] + z[:32] + y[1:33] + np.where(LANES % 3 == 0, x[:32], z[1:33])
    out = np.array([x[:32] + z[:32], y[::2] + x[:32], y[::2] + z[:32]]) + common
    return answered(dict(x=x, y=y, z=z, n=3), out=(out, f32))


@case()
def pointer_table(rng):
    x, y = whole(rng, (2, 35), f32)
    return answered(dict(x=x, y=y), table=([0, 0], i64), out=([x[:32], y[3:]], f32))


@case()
def cast_pointers(rng):
    x = normal(rng, 64, "f32")
    return answered(dict(x=x), halves=(x.view(np.int16)[3:35], np.int16), wide=(x.view(i64), i64))


@case("2")
def block_pointers(rng):
    x = whole(rng, (27, 40), f32)
    y = np.pad(x, [(3, 0), (3, 0)], constant_values=-7)[:27, :40]
    return answered(dict(x=x, M=27, N=40, shift=3), y=(y, f32))


@case("2")
def descriptors(rng):
    x, z = whole(rng, (2, 27, 40), f32), whole(rng, (16, 40), f32)
    read = np.pad(x[1], [(3, 2), (0, 0)])
    return answered(
        dict(x=x, z=z, M=27, N=40, shift=3), y=(read[:27], f32), z=z + read[:16] + read[16:]
    )


@case()
def shapes(rng):
    x = whole(rng, 32, f32)
    joined = np.stack([x[1::2], 2 * x[::2]], 1).ravel()
    turned = x.reshape(2, 2, 8).transpose(2, 0, 1).ravel()
    return answered(dict(x=x), y=([joined, turned, np.sort(x), x[::-1], x[LANES * 5 % 32]], f32))


@case()
def histogram(rng):
    x = rng.integers(0, 16, 128, i32)
    return answered(dict(x=x, n=100), y=(np.bincount(x[:100], minlength=16), i32))


@case(tolerance=1e-6)
def reductions(rng):
    x = whole(rng, (4, 64), f32, 5)
    wide = to_f64(x)
    y = np.concatenate([wide.mean(1), wide.var(1) * 64, x.min(0), [x.sum()]])
    indices = np.concatenate([x.argmin(1), x.argmax(0), np.bitwise_xor.reduce(i32(x), 1)])
    return answered(dict(x=x), y=(y, f32), indices=(indices, i32))


@case(tolerance=1e-6)
def scans(rng):
    x = whole(rng, (4, 32), f32, 4)
    states, positives = to_f64(x), x.copy()
    for n in range(1, 32):
        states[:, n] += states[:, n - 1] * x[:, n] / 8
        positives[:, 31 - n] = np.where(x[:, 31 - n] > 0, x[:, 31 - n], positives[:, 32 - n])
    y = [x[:, ::-1].cumsum(1)[:, ::-1], x.cumprod(0), states, positives]
    return answered(dict(x=x), y=(y, f32))


@case(tolerance=2e-6)
def precisions(rng):
    a, b = 8 * normal(rng, (2, 32, 32), "f32")
    a, b = a.clip(-24, 24), b / 8
    exact = to_f64(a) @ b
    c = [exact, exact, (np.floor(to_f64(a)) + 64) @ np.floor(b)]
    return answered(dict(a=a, b=b), c=(c, f32))


@case()
def products(rng):
    a, b = whole(rng, (2, 2, 32, 32), f16, 4)
    return answered(dict(a=a, b=b), c=([to_f64(a) @ b] * 3, f32))


@case(tolerance=1e-6)
def scaled(rng):
    a, b = rng.integers(0, 256, (32, 32), np.uint8), rng.integers(0, 80, (64, 32), np.uint8)
    a_scales, b_scales = rng.integers(125, 130, (2, 32, 2), np.uint8)
    f4 = np.outer([1, -1], [0, 0.5, 1, 1.5, 2, 3, 4, 6]).ravel()
    x = f4[np.stack([a & 15, a >> 4], 2).reshape(32, 64)] * 2 ** (a_scales - 127.0).repeat(32, 1)
    y = f8_values("f8E4M3FN")[b] * 2 ** (b_scales - 127.0).repeat(32, 1).T
    return answered(dict(a=a, a_scales=a_scales, b=b, b_scales=b_scales), c=(x @ y, f32))


def nearest(x, kind):
    """Triton's conversions to f8 saturate."""
    values = f8_values(kind)
    values = values[np.isfinite(values)]
    return values[np.abs(x[:, None] - values).argmin(1)]


@case(tolerance=1e-14)
def conversions(rng):
    x = 10 * normal(rng, 32, "f32")
    x[:3] = 1000, -60000, 1e-3
    half = f16(x)
    cut = np.where(np.abs(half) > np.abs(x), np.nextafter(half, f16(0)), half)
    y = [nearest(x, "f8E4M3FN"), nearest(x, "f8E5M2"), cut, x.clip(-2, 500), np.full(32, 2**-10)]
    return answered(dict(x=x), y=(y, f32))


@case(tolerance=1e-6)
def library(rng):
    x = rng.uniform(-2, 1.5, 32).astype(f32)
    x[:4] = 0, 0.5, -1.5, -0.0
    z, bits = to_f64(x), x.view(np.uint32).tolist()
    y = [
        np.exp(z) + 10**z + np.cbrt(z),
        np.arctan2(z, 2) + np.fmod(z, 0.75),
        z**3 + np.hypot(z, 3),
        np.trunc(z + np.copysign(0.5, z)) + z.clip(0, 1),
        np.vectorize(math.erfc)(-z / 2**0.5) / 2 + 4 * z,
        z**2 + (z + 1) ** 2,
    ]
    counts = [n.bit_count() + 32 - n.bit_length() + (n & -n).bit_length() for n in bits]
    integers = [np.rint(z) + np.floor(z), counts, np.signbit(z) + 2]
    return answered(dict(x=x), y=(y, f32), whole=(integers, i64))


@case("5")
def atomics(rng):
    x = whole(rng, (5, 32), f32)
    x[:, :8] = -1 - np.abs(x[:, :8])
    zeros = np.zeros(32, i32)
    args = dict(x=x, tops=np.full(32, -np.inf, f32), lows=zeros[:4] + 9999, tickets=zeros)
    return answered(
        args | dict(bits=np.zeros((2, 32), i32)),
        tops=x.max(0),
        lows=[x[:, n:30:4].min() for n in range(4)],
        bits=[zeros + 31, np.where(LANES % 2, 0, LANES + 5)],
        tickets=zeros + 5,
        order=([LANES] * 5, i32),
    )


@case("6")
def locked_sum(rng):
    x = whole(rng, (6, 128), f32)
    return dict(x=x, total=np.zeros(128, f32), lock=i32([0])), dict(total=x.sum(0), lock=[0])


@case("6")
def last_sums(rng):
    x = whole(rng, (6, 128), f32)
    args = dict(x=x, count=i32([0]))
    return answered(args, parts=(2 * x, f32), count=[6], total=(2 * x.sum(0), f32))


@case("6")
def chained(rng):
    x = whole(rng, (6, 128), f32)
    return answered(dict(x=x, flags=np.zeros(6, i32)), sums=(x.cumsum(0), f32), flags=[1] * 6)


@case("3,2,2")
def control(rng):
    x = i32([1, 2, 3, 7, 27, 26, 0, -4, 6, 9, 21, 16])
    return answered(dict(x=x), y=([0, 1, 7, -128, -128, 8, -1, -1, 8, 19, 0, 4], i32))


@case("3,2,5")
def repeated(rng):
    return dict(count=i32([0, 1])), dict(count=[15, 16])


@case()
def carried_rows(rng):
    x = whole(rng, (40, 16), f32)
    totals = x[np.arange(48) % 40].reshape(3, 16, 16)[::-1].cumsum(0)[::-1]
    return answered(dict(x=x, M=40), y=(totals.reshape(48, 16)[:40], f32))


@case("2,3")
def confined_rows(rng):
    a, b, c = whole(rng, (45, 64), f16, 9), whole(rng, (64, 64), f16, 9), whole(rng, (45, 96), f32)
    return dict(a=a, b=b, c=c, M=45), dict(c=c + (to_f64(a) @ b)[:, np.arange(96) % 64])


@case()
def late_acquire(rng):
    return answered(dict(flag=i32([1]), x=f32([5])), y=([5], f32))


@case("4")
def flat_loop(rng):
    a, b = whole(rng, (150, 144), f16, 9), whole(rng, (144, 176), f16, 9)
    return answered(dict(a=a, b=b, M=150, N=176, K=144), c=(to_f64(a) @ b, f32))


@case()
def powers(rng):
    x, w = whole(rng, (5, 64, 64), f16, 3), whole(rng, (64, 64), f16, 3)
    return answered(dict(x=x, w=w, count=5), y=(to_f64(x) @ w, f16))


@case()
def growing_stride(rng):
    x = whole(rng, (2**17 + 16, 16), f32)
    return answered(dict(x=x, stride=16), y=(2 * x[:16] + x[2**17 :], f32))


@case()
def swapped(rng):
    return answered(dict(a=f32([5]), b=f32([1]), keeps=3), y=([4], f32))


if __name__ == "__main__":
    main(CASES)
