"""Calls of TritonBench's scripts, at sizes that fill a GPU. Each gets its script's globals."""

from collections.abc import Callable
from typing import Any

import torch

ROWS, WIDTH, VOCABULARY = 16384, 4096, 32000
HEADS = (4, 16, 2048)  # Batches, heads and tokens.


def normal(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def matrices() -> list[torch.Tensor]:
    return [normal(4096, 4096) for _ in "ab"]


def heads(depth: int) -> list[torch.Tensor]:
    return [normal(*HEADS, depth) for _ in "qkv"]


def logits() -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.randint(VOCABULARY, (4096,), device="cuda")
    return normal(4096, VOCABULARY).requires_grad_(), labels


def layer() -> list[torch.Tensor]:
    """Rows, with their gains and biases."""
    return [x.requires_grad_() for x in (normal(ROWS, WIDTH), normal(WIDTH), normal(WIDTH))]


def backward(result: torch.Tensor) -> None:
    result.backward(torch.randn_like(result))


def distributions() -> list[torch.Tensor]:
    return [normal(2048, VOCABULARY, dtype=torch.float32).log_softmax(1) for _ in "pq"]


def layer_norm(script: Any) -> None:
    x, gains, biases = layer()
    backward(script.layer_norm(x, (WIDTH,), gains, biases, 1e-5))


CALLS: dict[str, Callable[[Any], object]] = {
    "matmul_leakyrelu": lambda s: s.matmul(*matrices(), activation="leaky_relu"),
    "triton_matmul": lambda s: s.matmul(*matrices()),
    "matmul_persistent_triton": lambda s: s.matmul_persistent(*matrices()),
    "matmul_kernel": lambda s: s.matmul(normal(4096, 4096), *matrices(), *[4096] * 3, 128, 128, 64),
    "bmm_chunk_fwd": lambda s: s._bmm_chunk_fwd(normal(32, 8192, 128), normal(32, 8192, 128), 256),
    "flash_attn": lambda s: s.flash_attn_triton(*heads(64), causal=True, sm_scale=0.125),
    "attention_llama": lambda s: s.triton_fa(*heads(128), 0.09, False, 0),
    "triton_attention": lambda s: s.attention(*heads(64), 0.125),
    "attention_fwd_triton1": lambda s: s.AttentionFunction.apply(*heads(128)),
    "layer_norm_triton": layer_norm,
    "rmsnorm_triton": lambda s: s.rmsnorm_triton_wrapper(normal(4, 4096, WIDTH), normal(WIDTH)),
    "l2_norm_triton1": lambda s: s._l2_norm_fwd(normal(ROWS, WIDTH)),
    "softmax_triton1": lambda s: s.softmax(normal(ROWS, WIDTH)),
    "cross_entropy1": lambda s: backward(s.cross_entropy_loss(*logits())[0]),
    "fast_ce_loss": lambda s: s.fast_cross_entropy_loss(*(x[None] for x in logits())).backward(),
    "kldiv_ops": lambda s: s.kldiv_forward_triton(*distributions(), True, "batchmean", 1e-6),
}
