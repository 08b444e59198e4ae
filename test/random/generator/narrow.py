"""Steps in the types that models are stored in: f4, every f8, block scales and tf32.

Stock MLIR computes in few of them. The numbers here are exact in each, so it is told the same steps
in the wide type.
"""

import dataclasses

from .casts import convert, fit, settle_zeros
from .elements import BF16, F16, F32, F64, I8, I32, UNSIGNED_ZEROS
from .kernel import listed, type_of
from .operands import broadcast, operand, reshape, some_tile, some_value
from .products import matrix_product, multiply, small_product, starting_sum
from .transfers import read

# Each holds the whole numbers up to this.
EXACT = dict(f4E2M1FN=4, f8E4M3FN=16, f8E5M2=8, f8E4M3FNUZ=16, f8E5M2FNUZ=8, tf32=2048)
SMALL = [kind for kind in EXACT if kind != "tf32"]
SCALE, MOST_SCALE = "f8E8M0FNU", 4


def copy(k, x, text):
    """What `text` makes is x in another type, and for stock MLIR is x."""
    y = k.op(text, x.shape, x.element, x.low, x.high)
    k.tell_stock(f"{y} = arith.bitcast {x} : {x.type} to {x.type}")
    return y


def narrowed(k, x, kind):
    """The result's own `type` is still that of x."""
    narrow = type_of(x.shape, kind)
    y = copy(k, x, f"arith.truncf {x} : {x.type} to {narrow}")
    if len(x.shape) == 2 and x.shape[0] == x.shape[1] and k.chance(0.3):
        y = k.op(
            f"vector.transpose {y}, [1, 0] : {narrow} to {narrow}",
            x.shape,
            x.element,
            x.low,
            x.high,
        )
        k.tell_stock(k.lines[-1].replace(narrow, x.type))
    return y


def extended(k, y, kind):
    return copy(k, y, f"arith.extf {y} : {type_of(y.shape, kind)} to {y.type}")


def some_scales(k, shape, element, axis):
    """Powers of two, each for a run along `axis`."""
    run = k.choice([n for n in (1, 2, 16, 32, shape[axis]) if shape[axis] % n == 0][-3:])
    before, after = (*shape[:axis], shape[axis] // run), shape[axis + 1 :]
    powers = read(k, (*before, *after), I32, (0, 2))
    powers = k.apply("arith.shli", k.like(powers, 1), powers, low=1, high=MOST_SCALE)
    few = reshape(k, convert(k, powers, element), (*before, 1, *after))
    return reshape(k, broadcast(k, few, (*before, run, *after)), shape)


def scaled(k, y, kind, axis):
    scales = some_scales(k, y.shape, y.element, axis)
    types, most = [type_of(y.shape, kind), scales.type], y.magnitude * MOST_SCALE
    if k.chance(0.3):
        types[1] = type_of(y.shape, SCALE)
        scales = copy(k, scales, f"arith.truncf {scales} : {scales.type} to {types[1]}")
    text = f"arith.scaling_extf {y}, {scales} : {listed(types)} to {y.type}"
    result = k.op(text, y.shape, y.element, -most, most)
    k.tell_stock(f"{result} = arith.mulf {y}, {scales} : {y.type}")
    return result


def some_small(k, kind):
    element = F32 if kind == "tf32" else k.choice([F16, BF16, F32])
    return fit(k, convert(k, some_tile(k, 1, 3), element), EXACT[kind])


def round_trip(k):
    kind = k.choice(list(EXACT))
    y = narrowed(k, some_small(k, kind), kind)
    if kind != "tf32" and k.chance(0.5):
        return scaled(k, y, kind, k.between(0, len(y.shape) - 1))
    return extended(k, y, kind)


def quantize(k):
    kind = k.choice(SMALL)
    x = some_small(k, kind)
    scales, most = some_scales(k, x.shape, x.element, len(x.shape) - 1), x.magnitude * MOST_SCALE
    large = k.apply("arith.mulf", x, scales, low=-most, high=most)
    types = f"{x.type}, {x.type} to {type_of(x.shape, kind)}"
    return extended(k, copy(k, x, f"arith.scaling_truncf {large}, {scales} : {types}"), kind)


def unsigned_zeros(k):
    """These two go on into the other steps, and into memory."""
    return convert(k, some_value(k), k.choice(UNSIGNED_ZEROS))


def narrow_product(k):
    wide = k.choice([F32, F32, BF16])
    p = k.choice([matrix_product, matrix_product, small_product])(k, [(wide, F32)])
    if p.terms == 16 and k.chance(0.5):
        p = dataclasses.replace(p, sizes=p.sizes | dict(k=32))
    kinds = [k.choice([*SMALL, *["tf32"] * 3 * (wide is F32)])] * 2
    kinds[1] = k.choice(SMALL) if k.chance(0.2) else kinds[1]

    def factor(iterators, kind):
        shape, bound = p.shape(iterators), min(EXACT[kind], 15)
        x = (
            read(k, shape, wide, (-bound, bound))
            if k.chance(0.7)
            else operand(k, shape, wide, bound)
        )
        y = narrowed(k, x, kind)
        is_scaled = kind != "tf32" and k.chance(0.5)
        return scaled(k, y, kind, iterators.index("k")) if is_scaled else extended(k, y, kind)

    x, y = factor(p.lhs, kinds[0]), factor(p.rhs, kinds[1])
    return settle_zeros(k, p.emit(k, x, y, starting_sum(k, p)))


def other_product(k):
    """On the matrix instructions for f64, and on bytes in either order."""
    return multiply(k, matrix_product(k, [(F64, F64), (I8, I32)]))


STEPS = {round_trip: 14, quantize: 8, unsigned_zeros: 14, narrow_product: 24, other_product: 6}
