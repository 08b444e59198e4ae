#!/usr/bin/env python3
"""The conformance cases. Run with --help."""

import pathlib

import answers
import numpy as np
from harness import Case, main

HERE = pathlib.Path(__file__).resolve().parent
FOLDERS = [HERE.parents[1] / "examples", HERE / "kernels"]
SOURCES = {path.stem: path for folder in FOLDERS for path in folder.glob("*.mlir")}


# The examples' own tiles are for large problems. With these, a small case still has several.
SMALL_TILES = {
    "attention": dict(BN=32),
    "linear": dict(BM=64, BN=64, BK=32),
    "linear_gelu": dict(BM=64, BN=64, BK=32),
    "matmul": dict(BM=64, BN=64, BK=32),
    "moe": dict(BM=16, BN=16, BK=16),
    "splitk": dict(BM=16, BN=16, BK=16),
    "transpose": dict(B=32),
    "w4a16": dict(BN=16, BK=32, WORDS=16, BYTES=16),
}


def case(
    name, file, make, tolerance=2e-3, kernel=None, hidden=None, grid=None, buffers=None, **defines
):
    defines = SMALL_TILES.get(file, {}) | defines
    return Case(
        name, SOURCES[file], kernel or file, make, defines, hidden or {}, grid, tolerance, buffers
    )


CASES = [
    case("core_matmul_whole", "matmul", answers.matmul(128, 192, 256)),
    case("core_matmul_ragged", "matmul", answers.matmul(70, 136, 200)),
    case("core_matmul_unaligned", "matmul", answers.matmul(67, 45, 131), ALIGN=2),
    case("core_matmul_no_rows", "matmul", answers.matmul(0, 64, 64)),
    case("core_matmul_exact", "matmul", answers.matmul_exact("f16"), 0),
    case("core_softmax_whole", "softmax", answers.softmax(1024)),
    case("core_softmax_ragged", "softmax", answers.softmax(776)),
    case("core_softmax_unaligned", "softmax", answers.softmax(781), ALIGN=2),
    case("core_rmsnorm", "norms", answers.rmsnorm, kernel="rmsnorm"),
    case("core_layernorm", "norms", answers.layernorm, kernel="layernorm"),
    case("core_linear_gelu", "linear_gelu", answers.linear_gelu),
    case(
        "layout_matmul_bf16",
        "matmul",
        answers.matmul_exact("bf16"),
        0,
        T="bf16",
        BM=16,
        BN=32,
        BK=16,
    ),
    case("layout_matmul_real_bf16", "matmul", answers.matmul(40, 56, 328, "bf16"), 8e-3, T="bf16"),
    *(
        case(f"layout_linear_{kind}", "linear", answers.linear_f8(kind), T=kind)
        for kind in ("f8E4M3FN", "f8E5M2")
    ),
    case("layout_attention_whole", "attention", answers.attention(128, 128, False)),
    case("layout_attention_ragged", "attention", answers.attention(70, 107, False)),
    case("layout_attention_causal", "attention", answers.attention(150, 150, True), CAUSAL="true"),
    case("layout_quantize", "quantize", answers.quantize, 0),
    case("layout_transpose_ragged", "transpose", answers.transpose(100, 52), 0),
    case("layout_transpose_unaligned", "transpose", answers.transpose(37, 91), 0, ALIGN=4),
    case("layout_w4a16_i8", "w4a16", answers.w4a16(5, 40, 96, np.int8)),
    case("layout_w4a16_i32", "w4a16", answers.w4a16(19, 24, 64, np.int32), BITS=32, WORDS=4),
    *(
        case(
            f"scaled_{name}_{size[0]}", "block_scaled", answers.block_scaled(*size, name), 1e-3, **d
        )
        for name, d in dict(f8={}, f4=dict(T="f4E2M1FN", BYTES=32)).items()
        for size in [(32, 16, 128), (21, 36, 160)]
    ),
    case("layout_moe", "moe", answers.moe),
    case("layout_splitk", "splitk", answers.splitk, 1e-5),
    case("layout_narrow_e5m2", "narrow", answers.narrow("f8E5M2", 57344), 0),
    case("layout_narrow_e4m3", "narrow", answers.narrow("f8E4M3FN", 448), 0, TO="f8E4M3FN"),
    case("layout_narrow_from_f32", "narrow", answers.narrow("f8E5M2", 57344, "f32"), 0, FROM="f32"),
    case("layout_widen_e4m3", "widen", answers.widen("f8E4M3FN"), 0),
    case("layout_widen_e5m2", "widen", answers.widen("f8E5M2"), 0, FROM="f8E5M2"),
    *(
        case(
            f"pipeline_{stages}_stages_{trips}_trips",
            "matmul",
            answers.matmul(64, 32, 32 * trips),
            buffers=stages if stages > 1 else None,
            STAGES=stages,
            BN=32,
        )
        for stages in (1, 2, 3, 4)
        for trips in sorted({0, 1, stages - 1, stages, stages + 1, 2 * stages + 3})
    ),
    *(
        case(
            f"pipeline_schedule_{use + 1}_buffers_{trips}_trips",
            "matmul_scheduled",
            answers.matmul(40, 48, 32 * trips, out=np.float32),
            1e-5,
            buffers=use + 1,
            USE=use,
        )
        for use in (1, 2, 4)
        for trips in (1, 2, 3, 4, 5, 11)
    ),
    *(
        case(f"pipeline_cursor_{name}_trips", "cursor", answers.cursor(trips), 0, buffers=3)
        for name, trips in dict(negative=-2, no=0, one=1, two=2, seven=7).items()
    ),
    case("pipeline_step_two", "stepped", answers.stepped(3, 18, 2), 0, buffers=3),
    case(
        "pipeline_step_from_below_zero",
        "stepped",
        answers.stepped(-7, 9, 3),
        0,
        buffers=4,
        STAGES=4,
    ),
    case("pipeline_step_past_the_end", "stepped", answers.stepped(1, 4, 2**31 - 1), 0),
    case("offsets_mirrored_near", "mirrored", answers.mirrored(64), 0, FAR=64),
    case("offsets_mirrored_far", "mirrored", answers.mirrored(2 * 10**9), 0),
    case(
        "offsets_mirrored_past_32_bits", "mirrored", answers.mirrored(2**33 + 5), 0, FAR=2**33 + 5
    ),
    case("offsets_odd_rows", "pitched", answers.pitched(77, 0, "C"), 0),
    case("offsets_odd_start", "pitched", answers.pitched(80, 3, "C"), 0, PITCH=80, SKIP=3),
    case("offsets_column_major", "pitched", answers.pitched(77, 0, "F"), 0),
    *(case(f"abi_scalars_flag_{flag}", "scalars", answers.scalars(flag), 0) for flag in (0, 1)),
    case("abi_dropout", "dropout", answers.dropout, 0, hidden=dict(seed=12345, epoch=7)),
    case("abi_block_sum", "block_sum", answers.block_sum, 1e-5, grid="5,1,1"),
]

if __name__ == "__main__":
    main(CASES)
