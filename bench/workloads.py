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
GROUP = 128  # The inputs that share a scale, in w4a16.
EXPERT_ROWS = 128  # The rows of a block that goes to one expert.

Defines = dict[str, int | str]


@dataclass(frozen=True)
class Variant:
    """A kernel of a file in examples/, compiled with some -D values and no other option."""

    source: str
    kernel: str
    defines: Defines
    target: str = "sm_90a"
    contender: str = "tilec"

    @property
    def label(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.defines.items())

    def object_path(self, folder: Path) -> Path:
        return folder / f"{self.source}-{self.kernel}-{self.target}-{self.label}.ptx"


def tiles(bm: int, bn: int, bk: int, **others: int | str) -> Defines:
    return {"BM": bm, "BN": bn, "BK": bk, **others}


def products(source: str, **types: str) -> list[Variant]:
    """The first is the example's own default."""
    sizes = [(128, 128, 64), (128, 256, 64), (64, 128, 128)]
    return [Variant(source, source, tiles(*size, **types)) for size in sizes]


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
    "w4a16": [
        Variant("w4a16", "w4a16", tiles(16, bn, GROUP, WORDS=GROUP // 2, BYTES=GROUP // 2))
        for bn in (8, 16, 32, 64)
    ],
    "moe": [
        Variant("moe", "moe", tiles(EXPERT_ROWS, bn, bk))
        for bn, bk in [(128, 64), (256, 32), (256, 64)]
    ],
}
