"""What is raced, and the configurations that tilec is compiled in."""

from dataclasses import dataclass
from pathlib import Path

TARGETS = ["sm_90a", "sm_80"]

# M, N and K.
LARGE_SHAPES = [(4096, 4096, 4096), (8192, 8192, 8192)]
ALL_SHAPES = [
    (1024, 1024, 1024),
    (2048, 2048, 2048),
    *LARGE_SHAPES,
    (4096, 14336, 4096),
    (4096, 4096, 14336),
    (128, 8192, 8192),
    (4000, 4008, 4104),
]

ROWS, COLUMNS = 32768, 4096


@dataclass(frozen=True)
class Variant:
    """A kernel of a file in examples/, compiled with one set of -D values."""

    source: str
    kernel: str
    target: str
    defines: dict[str, int]

    @property
    def label(self) -> str:
        return "-".join([self.target, *(f"{name}{value}" for name, value in self.defines.items())])

    def object_path(self, folder: Path) -> Path:
        return folder / f"{self.kernel}-{self.label}.ptx"


def matmul(target: str, bm: int, bn: int, bk: int, stages: int) -> Variant:
    return Variant(
        "matmul.mlir", "matmul", target, {"BM": bm, "BN": bn, "BK": bk, "STAGES": stages}
    )


# No contender, here or in triton_peers.py, has more than eight configurations of a kernel.
VARIANTS = [
    matmul("sm_90a", 128, 256, 64, 3),
    matmul("sm_90a", 128, 256, 64, 4),
    matmul("sm_90a", 256, 128, 64, 4),
    matmul("sm_90a", 128, 128, 64, 3),
    matmul("sm_90a", 128, 128, 64, 5),
    matmul("sm_90a", 64, 128, 64, 4),
    matmul("sm_80", 128, 256, 64, 3),
    matmul("sm_80", 128, 128, 32, 4),
    *(Variant("softmax.mlir", "softmax", target, {"BN": COLUMNS}) for target in TARGETS),
    *(Variant("norms.mlir", "rmsnorm", target, {"BN": COLUMNS}) for target in TARGETS),
]

KERNELS = list(dict.fromkeys(variant.kernel for variant in VARIANTS))
