"""Programs with their right answers: layers, loop nests and what exporters print."""

import math
import pathlib

import numpy as np
from answers import normal, softmax_of, whole
from harness import Case, main, poison, to_f64
from workspace import EXAMPLES

SOURCES = pathlib.Path(__file__).parent / "sources"


def returning(args, *results):
    """A program's results follow its arguments. Each is given as (right value, type)."""
    outputs = {
        f"result{number}": poison(np.shape(want), dtype)
        for number, (want, dtype) in enumerate(results)
    }
    return args | outputs, {name: want for name, (want, _) in zip(outputs, results, strict=True)}


def numbered(*values):
    """Front ends call the arguments %arg0, %arg1 and so on."""
    return {f"arg{number}": x for number, x in enumerate(values)}


def weights(rng, shape, fan_in, dtype=np.float32):
    return (rng.standard_normal(shape) / fan_in**0.5).astype(dtype)


def gelu(z):
    return z * (1 + np.vectorize(math.erf, otypes=[float])(z / 2**0.5)) / 2


def windows(x, size, stride=1, padding=0, fill=0):
    """The windows of an NHWC image, as [n, h, w, c, size, size]."""
    x = np.pad(
        to_f64(x), [(0, 0), (padding, padding), (padding, padding), (0, 0)], constant_values=fill
    )
    return np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))[:, ::stride, ::stride]


def matmul(m, n, k):
    def make(rng):
        a, b = normal(rng, (m, k)), normal(rng, (k, n))
        return returning(dict(a=a, b=b), (to_f64(a) @ to_f64(b), np.float16))

    return make


def matmul_deep(rng):
    """Whole numbers, so that K may be split in any way, but a narrow partial sum shows."""
    a, b = whole(rng, (9, 4104), np.float16, 16), whole(rng, (4104, 24), np.float16, 16)
    return returning(dict(a=a, b=b), (np.float16(to_f64(a) @ to_f64(b)), np.float16))


def matmul_in_parts(m, n, k):
    def make(rng):
        a, b = (rng.integers(-1, 2, shape).astype("f2") for shape in [(m, k), (k, n)])
        return returning(dict(a=a, b=b), (to_f64(a) @ to_f64(b), np.float16))

    return make


def matmul_memref(rng):
    """Needs all the digits of f32."""
    a, b, c = (
        normal(rng, (37, 53), "f32"),
        normal(rng, (53, 29), "f32"),
        normal(rng, (37, 29), "f32"),
    )
    return dict(a=a, b=b, c=c), dict(c=c + to_f64(a) @ to_f64(b))


def mlp(m, width, hidden, out):
    def make(rng):
        x, b1, b2 = normal(rng, (m, width)), normal(rng, hidden), normal(rng, out)
        w1, w2 = (
            weights(rng, (hidden, width), width, np.float16),
            weights(rng, (out, hidden), hidden, np.float16),
        )
        y = gelu(to_f64(x) @ to_f64(w1).T + b1) @ to_f64(w2).T + b2
        return returning(dict(x=x, w1=w1, b1=b1, w2=w2, b2=b2), (y, np.float16))

    return make


def softmax(n):
    def make(rng):
        # Far from zero, so that a lane padded with zero shows, and an exponential that overflows.
        x = normal(rng, (5, n)) + np.float16([[-20], [-200], [200], [0], [-20]])
        x[3, : n // 2] = -np.inf  # a running maximum that starts here must not make a NaN
        return returning(dict(x=x), (softmax_of(to_f64(x)), np.float16))

    return make


def add_layernorm(m, n):
    def make(rng):
        x, residual, (gain, bias) = (
            normal(rng, (m, n)) + np.float16(3),
            normal(rng, (m, n)),
            normal(rng, (2, n)),
        )
        x[2:3] /= 512  # small enough for eps to matter
        residual[2:3] /= 512
        z = to_f64(x) + residual
        y = (z - z.mean(1, keepdims=True)) / np.sqrt(z.var(1, keepdims=True) + 1e-5) * gain + bias
        return returning(dict(x=x, residual=residual, gain=gain, bias=bias), (y, np.float16))

    return make


def conv(images, height, width, channels, filters):
    def make(rng):
        x, w = (
            normal(rng, (images, height, width, channels)),
            normal(rng, (3, 3, channels, filters)),
        )
        return returning(
            dict(x=x, w=w),
            (
                np.einsum("nhwcij,ijcf->nhwf", windows(x, 3, padding=1), to_f64(w)).clip(0),
                np.float16,
            ),
        )

    return make


def attention(heads, queries, keys):
    def make(rng):
        q, k, v = (normal(rng, (heads, count, 128)) for count in (queries, keys, keys))
        return returning(
            dict(q=q, k=k, v=v),
            (softmax_of(to_f64(q) @ to_f64(k).swapaxes(1, 2) / 128**0.5) @ to_f64(v), np.float16),
        )

    return make


def stencil(m, n):
    def make(rng):
        x, y = whole(rng, (2, m, n), np.float32)
        want, inner = y.copy(), x[1:-1, 1:-1]
        want[1:-1, 1:-1] = (
            inner + (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * inner) / 8
        )
        return dict(x=x, y=y, rate=0.125), dict(y=want)

    return make


def normal_equations(rng):
    a, x = whole(rng, (75, 131), np.float32, 9), whole(rng, 131, np.float32, 9)
    return dict(a=a, x=x, t=poison(75, np.float32), y=poison(131, np.float32)), dict(
        t=a @ x, y=a.T @ (a @ x)
    )


def decoder_block(tokens):
    def make(rng):
        x, (gain1, gain2), angles = (
            normal(rng, (tokens, 64)),
            normal(rng, (2, 64)),
            np.outer(range(tokens), np.tile(0.6 ** np.arange(16), 2)),
        )
        cos, sin = np.float16([np.cos(angles), np.sin(angles)])
        matrices = [
            weights(rng, shape, shape[1], np.float16)
            for shape in [(192, 64), (64, 64), (104, 64), (104, 64), (64, 104)]
        ]
        w_qkv, w_out, w_gate, w_up, w_down = (to_f64(w).T for w in matrices)

        def norm(x, gain):
            return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * gain

        def rotate(heads):
            return heads * cos + np.concatenate([-heads[..., 16:], heads[..., :16]], 2) * sin

        q, k, v = (norm(to_f64(x), gain1) @ w_qkv).reshape(tokens, 3, 2, 32).transpose(1, 2, 0, 3)
        scores = np.where(
            np.tri(tokens, dtype=bool), rotate(q) @ rotate(k).swapaxes(1, 2) / 32**0.5, -np.inf
        )
        y = x + (softmax_of(scores) @ v).swapaxes(0, 1).reshape(tokens, 64) @ w_out
        gate, up = norm(y, gain2) @ w_gate, norm(y, gain2) @ w_up
        args = numbered(x, cos, sin, gain1, *matrices[:2], gain2, *matrices[2:])
        return returning(args, (y + (gate / (1 + np.exp(-gate)) * up) @ w_down, np.float16))

    return make


def classifier(rng):
    x, b1, b2, b3 = (normal(rng, shape, "f32") for shape in [(3, 14, 18, 3), 12, 20, 10])
    w1, w2, w3 = (
        weights(rng, (3, 3, 3, 12), 27),
        weights(rng, (3, 3, 12, 20), 108),
        weights(rng, (20, 10), 20),
    )

    def layer(x, w, bias, stride):
        return (np.einsum("nhwcij,ijcf->nhwf", windows(x, 3, stride, 1), w) + bias).clip(0)

    logits = layer(windows(layer(x, w1, b1, 1), 2, 2).max((4, 5)), w2, b2, 2).mean((1, 2)) @ w3 + b3
    return returning(numbered(x, w1, b1, w2, b2, w3, b3), (np.log(softmax_of(logits)), np.float32))


def case(file, variant, make, tolerance=2e-3):
    source = SOURCES / f"{file}.mlir"
    source = source if source.exists() else EXAMPLES / "programs" / source.name
    return Case(f"{file}_{variant}".rstrip("_"), source, file, make, tolerance=tolerance)


CASES = [
    case("matmul", "whole", matmul(128, 192, 256)),
    case("matmul", "ragged", matmul(67, 45, 131)),
    case("matmul", "deep", matmul_deep, 0),
    # Deep enough to be split on every chip, into parts of which the last are short or empty.
    case("matmul", "parts", matmul_in_parts(8, 24, 132 * 2048 + 40), 0),
    case("matmul", "unaligned_parts", matmul_in_parts(5, 130, 66 * 2048 + 3), 0),
    case("matmul", "no_rows", matmul(0, 64, 64)),
    case("matmul", "no_depth", matmul(20, 24, 0), 0),
    case("matmul_memref", "", matmul_memref, 1e-5),
    case("mlp", "ragged", mlp(70, 40, 136, 27)),
    case("softmax", "ragged", softmax(781)),
    case("softmax", "long", softmax(40003)),
    case("add_layernorm", "ragged", add_layernorm(5, 2563)),
    case("add_layernorm", "no_rows", add_layernorm(0, 64)),
    case("conv", "ragged", conv(2, 7, 9, 19, 24)),
    case("conv", "one_row", conv(3, 1, 5, 32, 16)),
    case("attention", "ragged", attention(2, 70, 107)),
    case("stencil", "ragged", stencil(37, 131), 0),
    case("stencil", "all_border", stencil(1, 40), 0),
    case("normal_equations", "", normal_equations, 0),
    # As exporters print them.
    case("classifier", "", classifier, 1e-4),
    case("decoder_block", "", decoder_block(37), 5e-3),
    case("decoder_block_dynamic", "ragged", decoder_block(75), 5e-3),
    case("decoder_block_dynamic", "one_token", decoder_block(1), 5e-3),
]

if __name__ == "__main__":
    main(CASES)
