"""For each kernel: random arguments, and the right outputs computed with NumPy."""

import math

import numpy as np
from harness import poison, to_bf16, to_f64


def normal(rng, shape, kind="f16"):
    x = rng.standard_normal(shape)
    return to_bf16(x) if kind == "bf16" else x.astype({"f16": np.float16, "f32": np.float32}[kind])


def whole(rng, shape, dtype, limit=1000):
    """Whole numbers, so that every order of summation gives the same bits."""
    return rng.integers(-limit, limit + 1, shape).astype(dtype)


def softmax_of(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def f8_values(kind):
    """What each of the 256 bytes means."""
    byte = np.arange(256)
    if kind == "f8E5M2":
        return np.where(
            byte & 127 > 124, np.nan, (byte << 8).astype(np.uint16).view(np.float16)
        ).astype(np.float64)
    exponent, fraction = byte >> 3 & 15, (byte & 7) / 8
    size = np.where(exponent, (1 + fraction) * 2.0 ** (exponent - 7), fraction / 64)
    return np.where(byte & 127 == 127, np.nan, np.where(byte & 128, -size, size))


def block_scaled(m, n, k, kind):
    def operand(rng, rows):
        scales = rng.integers(120, 135, (rows, k // 32), dtype=np.uint8)
        if kind == "f4":
            codes = rng.integers(0, 16, (rows, k), dtype=np.uint8)
            values = np.float64([0, 0.5, 1, 1.5, 2, 3, 4, 6])[codes & 7] * np.where(
                codes & 8, -1, 1
            )
            codes = codes[:, ::2] | codes[:, 1::2] << 4
        else:
            finite = np.flatnonzero(np.isfinite(f8_values("f8E4M3FN")))
            codes = rng.choice(finite, (rows, k)).astype(np.uint8)
            values = f8_values("f8E4M3FN")[codes]
        return codes.view(np.int8), scales, values * (2.0 ** (scales - 127.0)).repeat(32, 1)

    def make(rng):
        (a, a_scales, x), (b, b_scales, y) = operand(rng, m), operand(rng, n)
        c = poison((m, n), np.float32)
        return dict(a=a, a_scales=a_scales, b=b, b_scales=b_scales, c=c), dict(c=x @ y.T)

    return make


def to_f8(x, kind):
    """The nearest byte, ties to even, for values within the type's range."""
    sizes = f8_values(kind)[:128]
    sizes, size = sizes[np.isfinite(sizes)], np.abs(to_f64(x))
    high = np.searchsorted(sizes, size).clip(1)
    up, down = sizes[high] - size, size - sizes[high - 1]
    return (high - ((down < up) | (down == up) & (high % 2 == 1)) + 128 * np.signbit(x)).astype(
        np.uint8
    )


def matmul(m, n, k, kind="f16", out=None):
    def make(rng):
        a, b = normal(rng, (m, k), kind), normal(rng, (k, n), kind)
        return dict(a=a, b=b, c=poison((m, n), out or a.dtype)), dict(c=to_f64(a) @ to_f64(b))

    return make


def matmul_exact(kind):
    """Whole numbers: only an accumulator narrower than f32 or a wrong rounding can differ."""

    def make(rng):
        a, b = whole(rng, (40, 328), np.float16, 20), whole(rng, (328, 56), np.float16, 20)
        narrowed = to_bf16 if kind == "bf16" else np.float16
        c = narrowed(to_f64(a) @ to_f64(b))
        return dict(a=narrowed(a), b=narrowed(b), c=poison(c.shape, c.dtype)), dict(c=to_f64(c))

    return make


def linear_f8(kind):
    """Real and positive, so that the digits which an accumulator drops do not cancel."""

    def make(rng):
        a, b = (to_f8(rng.random((rows, 1040)), kind) for rows in (20, 24))
        want = f8_values(kind)[a] @ f8_values(kind)[b].T
        return dict(a=a, b=b, c=poison(want.shape, np.float16)), dict(c=want)

    return make


def linear_gelu(rng):
    x, w, bias = (
        normal(rng, (70, 104)) / np.float16(8),
        normal(rng, (88, 104)),
        normal(rng, 88, "f32"),
    )
    z = to_f64(x) @ to_f64(w).T + bias
    return dict(x=x, w=w, bias=bias, y=poison((70, 88), np.float16)), dict(
        y=z * (1 + np.vectorize(math.erf)(z / 2**0.5)) / 2
    )


def attention(queries, keys, causal):
    def make(rng):
        q, k, v = (normal(rng, (2, count, 64)) for count in (queries, keys, keys))
        scores = to_f64(q) @ to_f64(k).swapaxes(1, 2) / 8
        if causal:
            scores = np.where(np.tri(queries, keys, dtype=bool), scores, -np.inf)
        return dict(q=q, k=k, v=v, o=poison(q.shape, np.float16), scale=0.125), dict(
            o=softmax_of(scores) @ to_f64(v)
        )

    return make


def softmax(n):
    def make(rng):
        # Far from zero, so that a lane padded with zero shows, as does an overflowing exponential.
        x = normal(rng, (5, n)) + np.float16([[-20], [-200], [200], [0], [-20]])
        return dict(x=x, y=poison(x.shape, np.float16)), dict(y=softmax_of(to_f64(x)))

    return make


def rmsnorm(rng):
    x, gain = normal(rng, (5, 776)), normal(rng, 776)
    x[2] /= 512  # small enough for eps to matter
    y = to_f64(x) / np.sqrt((to_f64(x) ** 2).mean(1, keepdims=True) + 1e-5) * gain
    return dict(x=x, gain=gain, y=poison(x.shape, np.float16), eps=1e-5), dict(y=y)


def layernorm(rng):
    x, gain, bias = normal(rng, (5, 3592)) + np.float16(3), normal(rng, 3592), normal(rng, 3592)
    x[2] /= 512
    centred = to_f64(x) - to_f64(x).mean(1, keepdims=True)
    y = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5) * gain + bias
    return dict(x=x, gain=gain, bias=bias, y=poison(x.shape, np.float16), eps=1e-5), dict(y=y)


def quantize(rng):
    # Each row's scale is exact, and half of its elements are ties.
    levels, scales = whole(rng, (10, 256), np.float64, 254) / 2, 2.0 ** rng.integers(-6, 4, 10)
    levels[np.arange(10), rng.integers(0, 256, 10)] = -127
    x = (levels * scales[:, None]).astype(np.float16)
    return dict(x=x, q=poison(x.shape, np.int8), scales=poison(10, np.float32)), dict(
        q=np.rint(levels), scales=scales
    )


def transpose(m, n):
    def make(rng):
        x = normal(rng, (m, n), "f32")
        return dict(x=x, y=poison((n, m), np.float32)), dict(y=x.T)

    return make


def dropout(rng):
    x = normal(rng, 1000, "f32")
    once = (np.arange(1000, dtype=np.uint32) + np.uint32(12345 ^ 7 << 20)) * np.uint32(0x45D9F3B)
    noise = (once ^ once >> np.uint32(16)) * np.uint32(0x45D9F3B) >> np.uint32(16)
    return dict(x=x, y=poison(1000, np.float32), threshold=20000), dict(
        y=np.where(noise >= 20000, x, 0)
    )


def block_sum(rng):
    x = normal(rng, 600, "f32")
    return dict(x=x, sums=poison(5, np.float32)), dict(
        sums=np.pad(to_f64(x), (0, 40)).reshape(5, 128).sum(1)
    )


def w4a16(m, n, k, word):
    def make(rng):
        x, levels, scales = (
            normal(rng, (m, k)),
            rng.integers(0, 16, (n, k), dtype=np.uint8),
            normal(rng, (k // 32, n)) / np.float16(8),
        )
        w = np.ascontiguousarray(levels[:, ::2] | levels[:, 1::2] << 4).view(word)
        weights = ((levels - 8.0) * to_f64(scales).T.repeat(32, 1)).astype(np.float16)
        return dict(x=x, w=w, scales=scales, y=poison((m, n), np.float16)), dict(
            y=to_f64(x) @ to_f64(weights).T
        )

    return make


def moe(rng):
    x, w, gates = normal(rng, (27, 40)), normal(rng, (4, 40, 24)), rng.random(54, np.float32)
    chosen = np.array([rng.permutation(3)[:2] for _ in x]).ravel()  # expert 3 gets nothing
    slots, owners = [], []
    for expert in range(4):
        mine = np.flatnonzero(chosen == expert).tolist()
        slots += mine + [-1] * (-len(mine) % 16)
        owners += [expert] * -(-len(mine) // 16)
    want = gates[:, None] * np.einsum("sk,skn->sn", to_f64(x).repeat(2, 0), to_f64(w)[chosen])
    return dict(
        x=x,
        w=w,
        slots=np.int32(slots),
        owners=np.int32(owners),
        gates=gates,
        y=poison(want.shape, np.float16),
    ), dict(y=want)


def splitk(rng):
    a, b, c = normal(rng, (19, 200)), normal(rng, (200, 40)), normal(rng, (19, 40), "f32")
    return dict(a=a, b=b, c=c, trips=3), dict(c=c + to_f64(a) @ to_f64(b))


def cursor(trips):
    def make(rng):
        x, count = whole(rng, 300, np.int32), max(trips, 0)
        tiles = x[8 : 8 + 32 * count].reshape(count, 32)
        args = dict(
            x=x,
            sum=poison(32, np.int32),
            last=poison(32, np.int32),
            stop=poison(1, np.int64),
            start=8,
            trips=trips,
        )
        return args, dict(
            sum=tiles.sum(0), last=tiles[-1] if count else np.full(32, -7), stop=[8 + 32 * count]
        )

    return make


def stepped(start, stop, step):
    def make(rng):
        a, b = whole(rng, (2, 20, 16, 16), np.float16, 8)
        pages = np.arange(0, stop - start, step)
        return {
            "a": a,
            "b": b,
            "c": poison((16, 16), np.float32),
            "from": start,
            "to": stop,
            "by": step,
        }, dict(c=(to_f64(a) @ to_f64(b))[pages].sum(0))

    return make


def mirrored(far):
    def make(rng):
        x, places = to_bf16(1 + rng.permutation(101)), 130 - np.arange(200)
        want = np.where((places >= 0) & (places < 101), to_f64(x)[places.clip(0, 100)], -1)
        return dict(x=x, y=poison(200, np.uint16), far_top=far + 130), dict(y=want)

    return make


def pitched(pitch, skip, order):
    def make(rng):
        x, y = (
            np.asarray(whole(rng, (10, 70), np.float32), order=order),
            np.full(skip + 12 * pitch, 0.5, np.float32),
        )
        want = y.copy()
        want[skip:].reshape(12, pitch)[:10, :70] = x
        return dict(x=x, y=y), dict(y=want)

    return make


def scalars(flag):
    def make(rng):
        double, half, single, long = (
            np.float64(-1 / 3),
            np.float16(42.03125),
            np.float32(0.1),
            -(2**62) - 12345,
        )
        args = dict(
            flag=flag,
            double=double,
            byte=-101,
            half=half,
            long=long,
            short=-30001,
            single=single,
            brain=-2.515625,
            bits=poison(10, np.int64),
            int=-(2**31) + 3,
            place=2**40 + 7,
        )
        want = [
            flag,
            double.view(np.int64),
            -101,
            half.view(np.uint16),
            long,
            -30001,
            single.view(np.uint32),
            to_bf16([-2.515625])[0],
            -(2**31) + 3,
            2**40 + 7,
        ]
        return args, dict(bits=np.array([int(v) for v in want], np.int64))

    return make


def narrow(kind, largest, source="f16"):
    def make(rng):
        x = np.arange(65536).astype(np.uint16).view(np.float16)
        x = x[np.abs(x) <= largest]
        if source == "f32":  # a step to either side of each f16 value, so that rounding twice shows
            x = x[(x.view(np.uint16) % 64 == 0) & (np.abs(x) < largest)].astype(np.float32)
            x = np.concatenate(
                [x, np.nextafter(x, np.float32(np.inf)), np.nextafter(x, np.float32(-np.inf))]
            )
        return dict(x=x, y=np.full(x.shape, 0x7F, np.uint8)), dict(y=to_f8(x, kind))

    return make


def widen(kind):
    def make(rng):
        return dict(x=np.arange(256, dtype=np.uint8), y=to_bf16(np.full(256, 1000))), dict(
            y=f8_values(kind)
        )

    return make
