"""Contractions: of any form on small tiles, and of the sizes that matrix instructions take."""

import dataclasses
import math

from .casts import cast, convert, fit, settle_zeros, to_number
from .elements import BF16, F8E4M3FN, F8E5M2, F16, F32, F64, I8, I16, I32, I64, NUMBERS, Element
from .kernel import is_small, listed
from .operands import operand, some_tile, summand
from .reals import Tolerance
from .transfers import read

MATRIX_TYPES = [(F16, F32), (F16, F32), (F16, F32), (BF16, F32), (I8, I32), (I8, I32), (F16, F16)]
OTHER_TYPES = [(F32, F32), (F32, F32), (F64, F64), (I32, I32), (I16, I32), (I8, I8), (I32, I64)]
REAL_TYPES = [
    *[(F16, F32), (BF16, F32)] * 3,
    *[(F16, F16), (F32, F32), (F64, F64), (F8E4M3FN, F32), (F8E5M2, F32)],
]
COMMON_SHAPES = [(16, 8), (16, 16), (16, 16), (32, 16), (16, 24), (64, 8), (64, 16), (20, 12)]
# For these, fragments repeat rows or columns, or the operands are swapped.
FEW_ROWS = [(1, 16), (2, 32), (4, 16), (7, 16), (8, 32), (12, 8), (16, 4), (3, 5), (8, 64), (8, 64)]
# Hopper's matrix unit keeps this much of a sum of f8 products, between two promotions to f32.
BYTE_FLOAT_STEP = 2.0**-13


@dataclasses.dataclass
class Product:
    """Each operand is a string of iterators. Those that the result lacks are summed over."""

    sizes: dict
    lhs: str
    rhs: str
    result: str
    narrow: Element
    wide: Element
    is_real: bool = False

    def shape(self, iterators):
        return tuple(self.sizes[i] for i in iterators) or None

    @property
    def terms(self):
        return math.prod(n for i, n in self.sizes.items() if i not in self.result)

    def bound(self, repeats=1):
        """On both operands, so that the products of all repeats fill half of the exact range."""
        if not self.wide.exact:
            return self.narrow.high
        return min(math.isqrt(self.wide.exact // (2 * self.terms * repeats)), self.narrow.exact)

    def top(self, repeats=1):
        """Real operands are below 2^top, so that no finite sum overflows in any order."""
        return (self.wide.bias - 2 - (self.terms * repeats).bit_length()) // 2

    def tolerance(self, repeats=1):
        """On both sides each term may lose a step of the accumulator, which has at least f32's
        digits. A narrower result also rounds the products, the sum, and its sum with the start."""
        steps = 2 * (self.terms + 1) * repeats
        step = BYTE_FLOAT_STEP if self.narrow.bits == 8 else min(self.wide.ulp, F32.ulp)
        roundings = 2 * repeats * self.wide.ulp if self.wide.bits < 32 else 0
        return Tolerance(steps * step + roundings, steps * self.wide.least_normal * self.wide.ulp)

    def emit(self, k, x, y, start, stage=None, kind=None):
        # Stock MLIR takes operands narrower than the result only in a plain product of matrices.
        is_plain = len(self.sizes) == 3 and len(self.lhs) == len(self.rhs) == len(self.result) == 2
        if self.narrow is not self.wide and (not is_plain or k.chance(0.3)):
            name = "extf" if self.wide.is_float else k.choice(["extsi", "extsi", "extui"])
            span = (0, (1 << self.narrow.bits) - 1) if name == "extui" else None
            x, y = (cast(k, name, v, self.wide, *(span or (v.low, v.high))) for v in (x, y))
        order = sorted(self.sizes, key="bmpnkl".index) if is_plain else k.shuffled(self.sizes)
        maps = listed(
            f"affine_map<({listed(order)}) -> ({listed(iterators)})>"
            for iterators in (self.lhs, self.rhs, self.result)
        )
        kinds = listed('"parallel"' if i in self.result else '"reduction"' for i in order)
        mark = "" if stage is None else f" {{tile.stage = {stage}}}"
        text = f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{kinds}]"
        text += f", kind = #vector.kind<{kind}>}} " if kind else "} "
        text += f"{x}, {y}, {start}{mark} : {x.type}, {y.type} into {start.type}"
        if not self.is_real:
            most = start.magnitude + self.terms * x.magnitude * y.magnitude
            return k.op(text, start.shape, self.wide, -most, most)
        result = k.op(text, start.shape, self.wide, -math.inf, math.inf)
        # A matrix unit aligns the products by their operands' exponents, so it takes a subnormal
        # for as large as the least normal number.
        k.measure(x, y, at_least=self.narrow.least_normal)
        k.measure(start)
        return result


def matrix_product(k, types=MATRIX_TYPES):
    narrow, wide = k.choice(types)
    m, n = k.choice(FEW_ROWS if k.chance(0.35) else COMMON_SHAPES)
    n = 8 if m == 64 and narrow is BF16 else n  # stock MLIR can take half a minute on more
    depth = k.choice([16, 16, 16, 32, 24]) if max(m, n) < 64 else 16
    sizes = dict(m=m, n=n, k=32 if narrow.bits == 8 else depth)
    lhs, rhs = k.choice(["mk", "mk", "km"]), k.choice(["kn", "nk"])
    result = k.choice(["mn", "mn", "mn", "nm"])
    if m * n <= 128 and k.chance(0.4):
        return Product(dict(b=2, **sizes), "b" + lhs, "b" + rhs, "b" + result, narrow, wide)
    return Product(sizes, lhs, rhs, result, narrow, wide)


def small_product(k, types=MATRIX_TYPES + OTHER_TYPES):
    iterators = k.choice(
        ["mnk", "mnk", "mnk", "bmnk", "mk", "nk", "k", "bk", "mnkl", "mpnk", "bmk"]
    )
    while True:
        sizes = {i: k.choice([1, 2, 3, 4, 4, 5, 6, 8, 8, 12, 16]) for i in iterators}
        parts = [[i for i in iterators if i in own] for own in ("bmpkl", "bnkl", "bmpn")]
        parts = ["".join(k.shuffled(part)) for part in parts]
        product = Product(sizes, *parts, *k.choice(types))
        is_cheap = math.prod(sizes.values()) <= (1024 if iterators == "mnk" else 200)
        if is_cheap and all(is_small(product.shape(part) or ()) for part in parts):
            return product


def starting_sum(k, p):
    shape = p.shape(p.result)
    if k.chance(0.5):
        return k.splat(0, shape, p.wide)
    return operand(k, shape, p.wide, p.wide.exact // 2 or None)


def multiply(k, p, x=None):
    def factor(iterators):
        shape, bound = p.shape(iterators), p.bound()
        if k.chance(0.5):
            return read(k, shape, p.narrow, (-min(bound, 15), min(bound, 15)))
        return operand(k, shape, p.narrow, bound + (not p.wide.exact))

    x = fit(k, convert(k, x, p.narrow), p.bound() + (not p.wide.exact)) if x else factor(p.lhs)
    return settle_zeros(k, p.emit(k, x, factor(p.rhs), starting_sum(k, p)))


def real_product(k):
    """Stock MLIR never sees these, so they can be of the sizes that warpgroups take."""
    if k.chance(0.3):
        sizes = k.choice(
            [(64, 32, 64), (64, 64, 32), (64, 32, 32), (128, 32, 32), (16, 64, 32), (32, 128, 32)]
        )
        types = k.choice([pair for pair in REAL_TYPES if pair[0].bits < 32])
        p = Product(
            dict(zip("mnk", sizes, strict=True)), "mk", k.choice(["kn", "nk"]), "mn", *types
        )
    else:
        p = k.choice([matrix_product, small_product])(k, REAL_TYPES)
    return dataclasses.replace(p, is_real=True)


def real_start(k, p):
    return summand(k, p.shape(p.result), p.wide, p.wide.bias - 2, p.terms)


def contract(k):
    return multiply(k, small_product(k))


def chain(k, x=None):
    """Multiplies a matrix that is already there, as attention does."""
    x = x or some_tile(k, 2, 2)
    lhs = k.choice(["mk", "mk", "km"])
    sizes = dict(zip(lhs, x.shape, strict=True), n=k.choice([3, 8, 8, 16]))
    types = k.choice(MATRIX_TYPES + OTHER_TYPES[:2])
    if sizes["m"] > 64 or math.prod(x.shape) > 1024:
        return x
    return multiply(k, Product(sizes, lhs, k.choice(["kn", "nk"]), "mn", *types), x)


def multiply_matrices(k):
    x = multiply(k, matrix_product(k))
    return chain(k, x) if len(x.shape) == 2 and k.chance(0.3) else x


def outer_product(k):
    x = to_number(k, some_tile(k, 1, 1), NUMBERS)
    if x.shape[0] > 32:
        return x
    bound = math.isqrt(x.element.exact // 2) or 1 << 63
    x = fit(k, x, bound)
    y = operand(k, k.choice([None, (4,), (5,), (16,)]), x.element, bound)
    start = operand(k, x.shape + (y.shape or ()), x.element, bound * bound)
    kind = k.choice(["add", "add", "maximumf" if x.element.is_float else "minsi"])
    text = f"vector.outerproduct {x}, {y}, {start} {{kind = #vector.kind<{kind}>}}"
    most = x.magnitude * y.magnitude + start.magnitude
    return k.op(f"{text} : {x.type}, {y.type}", start.shape, x.element, -most, most)


STEPS = {contract: 5, chain: 2, multiply_matrices: 2, outer_product: 1}
