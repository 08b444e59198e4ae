"""The races of programs: plain linalg, with sizes that are not known and no tile sizes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from draft_races import convolution, plain_attention
from races import Arguments, Race, matmul, random
from stream_races import against_as_many_bytes, long_softmax
from timing import Entrant
from torch.nn import functional


def mlp(m: int, width: int, hidden: int) -> Race:
    x, b1, b2 = random(m, width), random(hidden), random(width)
    w1, w2 = random(hidden, width) / width**0.5, random(width, hidden) / hidden**0.5
    inner = functional.gelu(functional.linear(x.double(), w1.double(), b1.double()))

    def fused() -> torch.Tensor:
        return functional.linear(torch._addmm_activation(b1, x, w1.T, use_gelu=True), w2, b2)

    return Race(
        f"MLP {m}x{width}x{hidden}",
        4e-12 * m * width * hidden,
        "TFLOP/s",
        {"x": x, "w1": w1, "b1": b1, "w2": w2, "b2": b2},
        random(m, width),
        functional.linear(inner, w2.double(), b2.double()),
        [Entrant("cuBLASLt", "", fused)],
    )


def add_layernorm(m: int, n: int) -> Race:
    x, residual, y, gain, bias = random(m, n), random(m, n), random(m, n), random(n), random(n)
    wanted = functional.layer_norm(x.double() + residual, [n], gain.double(), bias.double())
    arguments: Arguments = {"x": x, "residual": residual, "gain": gain, "bias": bias, "y": y}
    return against_as_many_bytes(f"sum and layer norm {m}x{n}", arguments, y, wanted)


def conv_relu(size: int, channels: int) -> Race:
    race = convolution(size, channels)
    filters = torch.as_tensor(race.arguments["w"]).view(3, 3, channels, channels)
    return replace(
        race,
        title=f"{race.title} and ReLU",
        arguments={**race.arguments, "w": filters},
        wanted=race.wanted.relu(),
        exceptions={"cuDNN": race.wanted},
    )


def as_program(make: Callable[..., Race], *values: object) -> Race:
    race = make(*values)
    return replace(race, arguments={**race.arguments, "result0": race.output})


# By the names of workloads.py.
PROGRAM_RACES: dict[str, list[Callable[[], Race]]] = {
    "program-large": [partial(as_program, matmul, "large", (4096, 4096, 4096))],
    "program-middling": [partial(as_program, matmul, "middling", (1536, 1536, 1536))],
    "program-16-rows": [partial(as_program, matmul, "few rows", (16, 6144, 4096))],
    "program-few-tiles": [partial(as_program, matmul, "few tiles", (512, 512, 32768))],
    "program-mlp": [partial(as_program, mlp, 8192, 2048, 8192)],
    "program-softmax": [partial(as_program, long_softmax, 32768, 4096)],
    "program-layernorm": [partial(as_program, add_layernorm, 32768, 2560)],
    "program-conv": [partial(as_program, conv_relu, 28, 128)],
    "program-attention": [partial(as_program, plain_attention, 32, 2048, False)],
}
