"""What is raced, and the configurations that tilec is compiled in."""

from dataclasses import dataclass
from pathlib import Path

# M, N and K.
SHAPES = [
    (1024, 1024, 1024),
    (2048, 2048, 2048),
    (4096, 4096, 4096),
    (8192, 8192, 8192),
    (4096, 14336, 4096),
    (4096, 4096, 14336),
    (128, 8192, 8192),
    (4000, 4008, 4104),
]
ROWS, COLUMNS = 32768, 4096
GROUP = 128  # The inputs that share a scale, of int4 or f8.
EXPERT_ROWS = 128  # The rows of a block that goes to one expert.

ROOT = Path(__file__).resolve().parents[1]
TUNING = ROOT / "bench" / "linear.tuning.json"

Defines = dict[str, int | str]


@dataclass(frozen=True)
class Variant:
    """A kernel or program of examples/ or bench/kernels/, with -D values or else a tuning file."""

    source: str
    kernel: str
    defines: Defines
    target: str = "sm_90a"
    contender: str = "tilec"
    then: "Variant | None" = None  # A kernel that finishes this one's work.
    tuning: Path | None = None

    @property
    def steps(self) -> list["Variant"]:
        return [self, *(self.then.steps if self.then else [])]

    @property
    def source_path(self) -> Path:
        own = ROOT / "bench" / "kernels" / f"{self.source}.mlir"
        return own if own.exists() else ROOT / "examples" / f"{self.source}.mlir"

    @property
    def label(self) -> str:
        values = ",".join(f"{name}={value}" for name, value in self.defines.items())
        return "tuned" if self.tuning else values

    def object_path(self, folder: Path) -> Path:
        source = self.source.replace("/", "-")
        return folder / f"{source}-{self.kernel}-{self.target}-{self.label}.ptx"


def tiles(bm: int, bn: int, bk: int, **others: int | str) -> Defines:
    return {"BM": bm, "BN": bn, "BK": bk, **others}


def products(source: str, **types: str) -> list[Variant]:
    """The first is the example's own default."""
    sizes = [(128, 128, 64), (128, 256, 64), (64, 128, 128)]
    return [Variant(source, source, tiles(bm, bn, bk, **types)) for bm, bn, bk in sizes]


def attention(size: int, causal: bool) -> list[Variant]:
    fixed: Defines = {"D": size, "CAUSAL": str(causal).lower()}
    return [
        Variant(source, "attention", {"BM": bm, "BN": 128, **fixed}, contender=contender)
        for source, contender in [("attention_tuned", "tilec"), ("attention", "tilec, untuned")]
        for bm in (128, 64)
    ]


def by_rows(source: str, kernel: str, contender: str = "tilec") -> list[Variant]:
    return [
        Variant(source, kernel, {"BN": COLUMNS, "WARPS": warps}, contender=contender)
        for warps in (2, 4, 8)
    ]


def only(source: str, defines: Defines | None = None, kernel: str = "") -> Variant:
    return Variant(source, kernel or source, defines or {})


WIDE, SQUARE = tiles(128, 256, 64), tiles(128, 128, 64)
HEADS: Defines = {"D": 128, "BM": 128, "BN": 128}

# Kernels as a user first writes them, in one configuration each. With each is its bar: the share of
# its peer's speed that it is to reach.
DRAFTS = {
    "draft-large": (1.00, only("linear", WIDE)),
    "draft-short-k": (1.00, only("linear", SQUARE)),
    "draft-few-tiles": (0.90, only("linear", SQUARE)),
    "draft-32-rows": (0.97, only("linear", tiles(32, 128, 128))),
    "draft-unaligned": (1.00, only("matmul", {**SQUARE, "ALIGN": 2})),
    "draft-gelu": (1.00, only("linear_gelu", WIDE)),
    "draft-gelu-short-k": (0.92, only("linear_gelu", SQUARE)),
    "draft-swiglu": (0.97, only("swiglu")),
    "draft-weight-gradient": (0.95, only("weight_gradient", kernel="wgrad")),
    "draft-experts": (0.85, only("moe", WIDE)),
    "draft-conv-28": (0.90, only("conv_gather", {"H": 28, "C": 128, "BN": 128}, "conv")),
    "draft-conv-14": (0.90, only("conv_gather", {"H": 14, "C": 256, "BN": 256}, "conv")),
    "draft-attention": (1.00, only("attention", HEADS)),
    "draft-short-causal": (1.00, only("attention", {**HEADS, "CAUSAL": "true"})),
    "draft-prefill": (1.03, only("prefill")),
    "draft-prefill-paged": (0.90, only("prefill_paged", kernel="prefill")),
    "draft-decode": (
        0.95,
        Variant("decode_page", "decode", {}, then=only("decode_merge", {"S": 8})),
    ),
    "draft-backward": (0.85, only("attention_backward", {"BN": 128}, "fused")),
}

# Likewise, for other types and for kernels that have no product.
TYPES_AND_STREAMS = {
    "type-f8": (0.97, only("linear", tiles(128, 128, 128, T="f8E4M3FN"))),
    "type-block-scales": (0.97, only("f8_blockscale")),
    "type-f8-decode": (
        1.50,
        Variant("decode_f8", "decode", {}, then=only("decode_merge", {"S": 8})),
    ),
    "type-int4-16": (1.80, only("w4a16", {"BM": 16, "BN": 64})),
    "type-int4-64": (1.30, only("w4a16", {"BM": 64, "BN": 128})),
    "type-i8": (0.90, only("linear_i8", {"BN": 256})),
    "type-tf32": (0.95, only("linear_tf32", tiles(128, 256, 32), "linear")),
    "type-f64": (0.85, only("gemm", tiles(128, 128, 16, T="f64"))),
    "stream-quantize": (0.95, only("f8_quantize")),
    "stream-scan": (0.95, only("scan")),
    "stream-stencil": (0.85, only("stencil")),
    "stream-softmax": (0.90, only("softmax", {"BN": 131072})),
    "stream-column-sums": (0.90, only("column_sums")),
    "stream-argmax": (0.90, only("argmax")),
}


def program(name: str) -> Variant:
    return Variant(f"programs/{name}", name, {})


# Likewise, for programs.
PROGRAMS = {
    "program-large": (0.98, program("matmul")),
    "program-middling": (0.92, program("matmul")),
    "program-16-rows": (0.92, program("matmul")),
    "program-few-tiles": (0.90, program("matmul")),
    "program-mlp": (0.98, program("mlp")),
    "program-softmax": (0.93, program("softmax")),
    "program-layernorm": (0.93, program("add_layernorm")),
    "program-conv": (0.85, program("conv")),
    "program-attention": (0.90, program("attention")),
}
WITH_BARS = DRAFTS | TYPES_AND_STREAMS | PROGRAMS

# Linear layers of real models: the layer, and its rows, outputs and inputs.
LAYERS = {
    "layer-llama-8b-qkv-1": ("Llama 3 8B, QKV", (1, 6144, 4096)),
    "layer-llama-8b-logits-4": ("Llama 3 8B, logits", (4, 128256, 4096)),
    "layer-llama-70b-down-8": ("Llama 3 70B, down", (8, 8192, 28672)),
    "layer-qwen-7b-up-16": ("Qwen2 7B, gate and up", (16, 37888, 3584)),
    "layer-mixtral-up-27": ("Mixtral 8x7B, an expert's up", (27, 14336, 4096)),
    "layer-llama-7b-down-48": ("Llama 2 7B, down", (48, 4096, 11008)),
    "layer-llama-70b-qkv-64": ("Llama 3 70B, QKV", (64, 10240, 8192)),
    "layer-qwen-72b-down-128": ("Qwen2 72B, down", (128, 8192, 29568)),
    "layer-vit-b-up-197": ("ViT-B/16, up", (197, 3072, 768)),
    "layer-llama-8b-out-256": ("Llama 3 8B, attention's output", (256, 4096, 4096)),
    "layer-bert-large-down-512": ("BERT large, down", (512, 1024, 4096)),
    "layer-mixtral-down-1000": ("Mixtral 8x7B, an expert's down", (1000, 4096, 14336)),
    "layer-gpt2-logits-1024": ("GPT-2, padded logits", (1024, 50304, 768)),
    "layer-whisper-up-1500": ("Whisper large, up", (1500, 5120, 1280)),
    "layer-qwen-7b-qkv-2048": ("Qwen2 7B, QKV", (2048, 4608, 3584)),
    "layer-llama-13b-up-3333": ("Llama 2 13B, up", (3333, 13824, 5120)),
    "layer-gpt2-xl-down-4096": ("GPT-2 XL, down", (4096, 1600, 6400)),
    "layer-llama-8b-down-8192": ("Llama 3 8B, down", (8192, 4096, 14336)),
    "layer-vit-l-qkv-12608": ("ViT-L/16, QKV", (12608, 3072, 1024)),
    "layer-bert-base-qkv-16384": ("BERT base, QKV", (16384, 2304, 768)),
}

# The tuner sees every other layer, and tries these values.
TUNED_LAYERS = list(LAYERS)[::2]
TUNED_VALUES = ["BM=16,32,64,128,256", "BN=64,128,192,256", "BK=64,128"]

# No contender, here or in triton_peers.py, has more than eight configurations of a kernel.
WORKLOADS = {
    "matmul": products("matmul"),
    "matmul-bf16": products("matmul", T="bf16"),
    "matmul-transposed": products("linear"),
    "matmul-f8": [
        Variant("linear", "linear", tiles(bm, bn, 128, T="f8E4M3FN"))
        for bm, bn in [(128, 256), (256, 128), (128, 128)]
    ],
    "matmul-depths": [
        Variant("matmul", "matmul", tiles(128, 128, bk, STAGES=n), target, f"{target}, {n}")
        for target, bk in [("sm_90a", 64), ("sm_80", 32)]
        for n in range(1, 7)
    ],
    "matmul-sm_80": [
        Variant("matmul", "matmul", tiles(bm, bn, bk, STAGES=stages), "sm_80")
        for bm, bn, bk, stages in [
            (128, 128, 32, 4),
            (128, 128, 64, 3),
            (128, 256, 64, 3),
            (256, 128, 64, 3),
            (128, 256, 32, 4),
        ]
    ],
    "attention-128": attention(128, False),
    "attention-128-causal": attention(128, True),
    "attention-64": attention(64, False),
    "linear-gelu": [Variant("linear_gelu", "linear_gelu", tiles(128, bn, 64)) for bn in (128, 256)],
    "softmax": by_rows("softmax", "softmax"),
    "rmsnorm": by_rows("norms", "rmsnorm"),
    "layernorm": [
        *by_rows("layernorm_row", "layernorm"),
        *by_rows("norms", "layernorm", "tilec, any length"),
    ],
    "transpose": [Variant("transpose", "transpose", {"B": size}) for size in (32, 64, 128)],
    "moe": [
        Variant("moe", "moe", tiles(EXPERT_ROWS, bn, bk))
        for bn, bk in [(128, 64), (256, 32), (256, 64)]
    ],
    **{name: [variant] for name, (_, variant) in WITH_BARS.items()},
    **{
        name: [
            Variant("linear", "linear", {}, tuning=TUNING),
            Variant("linear", "linear", {}, contender="tilec, untuned"),
        ]
        for name in LAYERS
    },
}
