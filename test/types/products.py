#!/usr/bin/python3
"""Products of every type, in every order of their operands. Takes conform.py's options."""

import pathlib
import tempfile

from harness import Case, main
from kernels import Product, doubles, extended, integers, scaled, tf32, whole

F8 = ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]
F4, E4M3, ORDERS = "f4E2M1FN", "f8E4M3FN", ["kk", "kn", "mk", "mn"]
FMA = 'tile.schedule = #tile.schedule<products = [<instruction = "fma">]>'

PRODUCTS = {
    **{f"tf32_{o}": Product(tf32(False), tf32(True), (64, 64, 32), o) for o in ORDERS},
    "tf32_right": Product(tf32(True), tf32(False), (128, 128, 32)),
    "tf32_few_rows": Product(tf32(True), tf32(False), (16, 64, 32)),
    "tf32_unaligned": Product(tf32(False), tf32(True), (64, 64, 32), align=0),
    **{f"f64_{o}": Product(doubles(), doubles(), (32, 32, 16), o) for o in ORDERS},
    "f64_shallow": Product(doubles(), doubles(), (8, 24, 4)),
    **{f"i8_{o}": Product(whole("i8"), whole("i8"), order=o) for o in ORDERS},
    "i8_wide_kn": Product(whole("i8"), whole("i8"), (128, 128, 64), "kn"),
    "i8_few_rows_kn": Product(whole("i8"), whole("i8"), (4, 32, 64), "kn"),
    **{kind: Product(whole(kind), whole(kind)) for kind in [*F8, F4]},
    "f8_kn": Product(whole(E4M3), whole(E4M3), (64, 64, 256), "kn"),
    "f8_small": Product(whole(E4M3), whole(E4M3), (16, 16, 128)),
    "f8_shallow": Product(whole(E4M3), whole(E4M3), (32, 32, 16)),
    "f8_mixed": Product(extended(E4M3, "f32"), extended("f8E5M2", "f32")),
    **{
        f"weights_{kind}_{wide}_{o}": Product(whole(wide), extended(kind, wide), (16, 64, 64), o)
        for kind, wide, o in [(E4M3, "f16", "kk"), (E4M3, "bf16", "kn"), (F4, "bf16", "kk")]
    },
    **{
        f"weights_i{bits}_{wide}_{is_signed}_{word}_{zero}": Product(
            whole(wide), integers(bits, wide, is_signed, word, zero), (rows, 64, 64)
        )
        for rows, bits, wide, is_signed, word, zero in [
            (16, 4, "f16", True, "i8", 0),
            (64, 4, "f16", False, "i32", 8),
            (4, 4, "bf16", False, "i8", 0),
            (128, 4, "bf16", True, "i32", 0),
            (32, 8, "f16", False, "i8", 128),
            (8, 8, "bf16", True, "i8", 0),
        ]
    },
    "weights_left": Product(integers(4, "f16", True), whole("f16")),
    **{f"scaled_{o}": Product(scaled(E4M3), scaled(E4M3), (32, 32, 64), o) for o in ("kk", "mn")},
    "scaled_f4": Product(scaled(F4, "bf16"), scaled(F4, "bf16"), (32, 32, 128)),
    "scaled_mixed": Product(scaled(E4M3), scaled(F4, stretch=64), (4, 32, 128)),
    "scaled_left": Product(scaled("f8E5M2", stretch=128), extended("f8E5M2", "f32"), (32, 32, 128)),
    "scaled_by_f8": Product(*[scaled(F4, scale=E4M3, stretch=16)] * 2, (32, 32, 64)),
    "scaled_by_f32": Product(*[scaled(E4M3, scale="f32")] * 2, (32, 32, 64)),
    "scaled_weights": Product(whole("bf16"), scaled(F4, "bf16"), (16, 64, 64)),
    "scaled_in_f16": Product(*[scaled(F4, "f16")] * 2, (32, 32, 64)),
    "scaled_and_rounded": Product(
        *[scaled(F4, "f8E5M2", scale=E4M3)] * 2, (32, 32, 64), exponents=((0, 1), (0, 1))
    ),
    "scaled_by_fma": Product(scaled(E4M3), scaled(F4), (16, 16, 64), hints=FMA),
    # No sum is out of range, but one times the first scale would be.
    "scaled_huge": Product(*[scaled(F4)] * 2, (16, 16, 64), exponents=((123, 125), (-124, -122))),
    "scaled_tiny": Product(*[scaled(F4)] * 2, (16, 16, 64), exponents=((-124, -122), (123, 125))),
    # These are deep enough for gfx950's scaled instruction.
    "deep_scaled_few_rows": Product(scaled(E4M3, stretch=64), scaled(E4M3), (4, 32, 128)),
    "deep_scaled_by_f32": Product(*[scaled(F4, scale="f32")] * 2, (16, 32, 128)),
    "deep_scaled_by_f8": Product(*[scaled(F4, scale=E4M3, stretch=128)] * 2, (16, 32, 256)),
    "deep_scaled_by_fma": Product(*[scaled(F4)] * 2, (16, 16, 128), hints=FMA),
    "deep_scaled_huge": Product(
        *[scaled(F4)] * 2, (16, 16, 128), exponents=((123, 125), (-124, -122))
    ),
    "deep_f4": Product(whole(F4), whole(F4), (32, 32, 128)),
}

# These tiles suit the chips whose instructions apply scales. Elsewhere they may spill, and some
# need more shared memory than the portable targets have.
LARGE = {
    # gfx950 applies these scales in its instruction, whose k is 128.
    **{
        f"deep_scaled_{kind}_{o}": Product(scaled(kind), scaled(kind), (32, 64, 256), o)
        for kind, o in [(E4M3, "kk"), (E4M3, "mn"), ("f8E5M2", "kk"), (F4, "kk"), (F4, "kn")]
    },
    # sm_100a has instructions of 128 rows for these.
    **{
        f"tall_{kind}_{o}": Product(whole(kind), whole(kind), (128, 64, 64), o)
        for kind in ("bf16", E4M3)
        for o in ORDERS
    },
    **{
        f"tall_scaled_{kind}_{o}": Product(scaled(kind), scaled(kind), tile, o)
        for kind, tile, o in [
            (E4M3, (128, 96, 256), "kk"),
            (E4M3, (128, 64, 32), "mn"),
            ("f8E5M2", (32, 128, 64), "kk"),
            (F4, (128, 160, 256), "kk"),
            (F4, (256, 32, 64), "kk"),
        ]
    },
    "tall_f4": Product(extended(F4, "f32"), extended(F4, "f32"), (128, 32, 64)),
    "tall_scaled_by_two_warps": Product(*[scaled(F4)] * 2, (128, 32, 64), hints="tile.warps = 2"),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = []
        for name, product in (PRODUCTS | LARGE).items():
            source = pathlib.Path(folder, f"{name}.mlir")
            source.write_text(product.source())
            cases.append(Case(name, source, "product", product.make, tolerance=0))
        main(cases)
