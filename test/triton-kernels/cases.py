"""The arguments and right answers of kernels.py. Same options as conform.py."""

import functools
import math
import pathlib

import numpy as np
from answers import normal, softmax_of, whole
from harness import Case, main, poison, to_f64

TTIR = pathlib.Path(__file__).parent / "ttir"


def padded(x, size):
    """x with its last axis lengthened by NaNs: places that a kernel must not use or write."""
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, size - x.shape[-1])], constant_values=np.nan)


def add(n):
    def make(rng):
        x, y = normal(rng, n, "f32"), normal(rng, n, "f32")
        return dict(x_ptr=x, y_ptr=y, out_ptr=poison(1024, np.float32), n_elements=n), dict(
            out_ptr=padded(x + y, 1024)
        )

    return make


def softmax(rng):
    x = normal(rng, (7, 197)) + np.float16([[-20], [-200], [200], [0], [-20], [5], [0]])
    args = dict(
        x_ptr=padded(x, 208),
        y_ptr=poison((7, 224), np.float16),
        stride_x=208,
        stride_y=224,
        n_rows=7,
        n_cols=197,
    )
    return args, dict(y_ptr=padded(softmax_of(to_f64(x)), 224))


def matmul(rng):
    """Triton makes a constant of an argument that equals 1, so three strides are gone."""
    a, b = normal(rng, (70, 112)), normal(rng, (112, 48))
    args = dict(
        a_ptr=a,
        b_ptr=b,
        c_ptr=poison((70, 64), np.float16),
        M=70,
        N=48,
        K=112,
        stride_am=112,
        stride_bk=48,
        stride_cm=64,
    )
    return args, dict(c_ptr=padded(to_f64(a) @ to_f64(b), 64))


def matmul_strided(rng):
    """All six strides come at run time, and b's file is in Fortran order."""
    a, b = normal(rng, (67, 75)), normal(rng, (45, 75)).T
    args = dict(
        a_ptr=padded(a, 77),
        b_ptr=b,
        c_ptr=poison((67, 47), np.float16),
        M=67,
        N=45,
        K=75,
        stride_am=77,
        stride_ak=1,
        stride_bk=1,
        stride_bn=75,
        stride_cm=47,
        stride_cn=1,
    )
    return args, dict(c_ptr=padded(to_f64(a) @ to_f64(b), 47))


def attention(rng):
    q, k, v = normal(rng, (3, 2, 75, 32))
    scores = np.where(np.tri(75, dtype=bool), to_f64(q) @ to_f64(k).swapaxes(1, 2) / 4, -np.inf)
    args = dict(
        Q=q,
        K=k,
        V=v,
        Out=poison(q.shape, np.float16),
        Lse=poison((2, 75), np.float32),
        sm_scale=0.25,
        stride_h=75 * 32,
        stride_t=32,
        T=75,
    )
    return args, dict(Out=softmax_of(scores) @ to_f64(v), Lse=np.log(np.exp(scores).sum(2)))


def matmul_descriptors(rng):
    a, b = normal(rng, (45, 112)), normal(rng, (40, 112))
    return dict(a_ptr=a, b_ptr=b, c_ptr=poison((45, 40), np.float16), M=45, N=40, K=112), dict(
        c_ptr=to_f64(a) @ to_f64(b).T
    )


def layernorm_backward(rng):
    (x, dy), (w, dw, db) = normal(rng, (2, 11, 208)), normal(rng, (3, 208), "f32")
    x += np.float16(3)
    mean, rstd = to_f64(x).mean(1), 1 / to_f64(x).std(1)
    xhat, g = (x - mean[:, None]) * rstd[:, None], to_f64(dy) * w
    dx = (g - xhat * (xhat * g).mean(1, keepdims=True) - g.mean(1, keepdims=True)) * rstd[:, None]
    args = dict(
        X=x,
        DY=dy,
        W=w,
        Mean=np.float32(mean),
        Rstd=np.float32(rstd),
        DX=poison(x.shape, np.float32),
        DW=dw,
        DB=db,
        M=11,
        N=208,
    )
    return args, dict(DX=dx, DW=dw + (dy * xhat).sum(0), DB=db + to_f64(dy).sum(0))


def argmax(rng):
    x = normal(rng, (10, 107), "f32") - np.float32(9)
    x[1, [40, 41, 99]], x[2, 106], x[3], x[9, [3, 64]] = -1, -1, -np.inf, -1  # ties go to the first
    args = dict(
        x_ptr=x, value_ptr=poison(10, np.float32), index_ptr=poison(10, np.int64), M=10, N=107
    )
    return args, dict(value_ptr=x.max(1), index_ptr=x.argmax(1))


def cumsum(rng):
    x = whole(rng, (3, 601), np.float32)
    return dict(x_ptr=x, y_ptr=poison(x.shape, np.float32), N=601), dict(y_ptr=x.cumsum(1))


def pad_sequences(rng):
    starts, x, want = (
        np.int32([0, 5, 5, 26, 34]),
        normal(rng, (34, 16)),
        np.full((4, 21, 16), np.nan),
    )
    for out, rows in zip(want, np.split(x, starts[1:-1]), strict=True):
        out[: -(-len(rows) // 8) * 8] = 0  # only the programs that do not return early write zeros
        out[: len(rows)] = rows
    return dict(
        x_ptr=x, cu_seqlens=starts, out_ptr=poison(want.shape, np.float16), max_len=21
    ), dict(out_ptr=want)


def activations(rng):
    x = rng.uniform(-4, 4, 300).astype(np.float32)
    x[:8] = 0, 0.5, 1.5, 2.5, -2.5, 4, -4, np.nan
    z = to_f64(x)
    want = np.array(
        [
            np.tanh(z**3),
            np.vectorize(math.erf)(z),
            np.log1p(np.exp(z)),
            z**3 / 64,
            (z * z + 1) ** -0.5,
            np.rint(z.clip(-3, 3)),
            np.where(np.isnan(z), -1, np.abs(z) ** 0.5 / 3),
        ]
    )
    return dict(x_ptr=x, y_ptr=poison(want.shape, np.float32), n=300), dict(y_ptr=want)


def rand(seed, n):
    """tl.rand: the first word of Philox4x32-10, as a float."""
    low, (c0, c1, c2, c3) = (
        2**32 - 1,
        np.arange(n, dtype=np.uint64) * np.uint64([[1], [0], [0], [0]]),
    )
    for i in range(10):
        k0, k1, a, b = (
            seed + i * 0x9E3779B9 & low,
            (seed >> 32) + i * 0xBB67AE85 & low,
            c0 * 0xD2511F53,
            c2 * 0xCD9E8D57,
        )
        c0, c1, c2, c3 = b >> 32 ^ c1 ^ k0, b & low, a >> 32 ^ c3 ^ k1, a & low
    return np.float32(np.minimum(c0, low - c0)) * np.float32(4.6566127342e-10)


def dropout(rng):
    x, seed = normal(rng, 333, "f32"), int(rng.integers(2**40, 2**62)) | 1
    keep = rand(seed, 333) > 0.25
    args = dict(x_ptr=x, y_ptr=poison(333, np.float32), keep_ptr=~keep, n=333, p=0.25, seed=seed)
    return args, dict(y_ptr=x * keep / 0.75, keep_ptr=keep)


def embedding_rmsnorm(rng):
    ids, table, gain = (
        rng.integers(-50, 50, (7, 3)),
        normal(rng, (50, 144), "bf16"),
        normal(rng, 144, "bf16"),
    )
    x = to_f64(table)[ids.T]
    scale = ((x * x).mean(2, keepdims=True) + 1e-5) ** -0.5
    args = dict(
        in_ptr0=ids,
        in_ptr1=table,
        in_ptr2=gain,
        out_ptr0=poison(scale.shape, np.float32),
        out_ptr1=poison(x.shape, np.float16),
        xnumel=21,
        r0_numel=144,
    )
    return args, dict(out_ptr0=scale, out_ptr1=x * scale * to_f64(gain))


def numbered(make):
    """Triton 3.2 calls the arguments %arg0, %arg1 and so on."""

    @functools.wraps(make)
    def renamed(rng):
        args, wanted = make(rng)
        names = {name: f"arg{number}" for number, name in enumerate(args)}
        return tuple({names[name]: x for name, x in values.items()} for values in (args, wanted))

    return renamed


def case(file, make, grid, tolerance=2e-3, kernel=None):
    name = "triton_" + file.replace("-", "_").replace(".", "_")
    return Case(
        name,
        TTIR / f"{file}.ttir",
        kernel or file.partition("-")[0],
        make,
        grid=grid,
        tolerance=tolerance,
    )


CASES = [
    case("add", add(784), "4,1,1", 0),
    case("add_unaligned", add(781), "4,1,1", 0, "add"),
    case("softmax", softmax, "3,1,1"),
    case("matmul", matmul, "6,1,1"),
    case("matmul_strided", matmul_strided, "6,1,1", kernel="matmul"),
    case("attention", attention, "3,2,1"),
    case("matmul_descriptors", matmul_descriptors, "2,2,1"),
    case("layernorm_backward", layernorm_backward, "3,1,1", 1e-5),
    case("argmax", argmax, "3,1,1", 0),
    case("cumsum", cumsum, "3,1,1", 0),
    case("pad_sequences", pad_sequences, "3,4,1", 0),
    case("activations", activations, "3,1,1", 1e-5),
    case("dropout", dropout, "3,1,1", 1e-6),
    case("embedding_rmsnorm", embedding_rmsnorm, "6,1,1"),
    case("matmul-3.2", numbered(matmul), "6,1,1"),
    case("attention-3.2", numbered(attention), "3,2,1"),
    case("matmul-3.9", matmul, "6,1,1"),
    case(
        "matmul_descriptors-3.9", matmul_descriptors, "2,2,1"
    ),  # 3.9 has no block pointers, which attention uses
]

if __name__ == "__main__":
    main(CASES)
