"""Brings a value to another element type, or into a narrower range."""

from .elements import F16, F32, F64, I1, I8, I32, I64, INDEX, NUMBERS
from .kernel import type_of
from .reals import ANY

ROUNDINGS = ["to_nearest_even", "to_nearest_away", "upward", "downward", "toward_zero"]


def cast(k, name, x, element, low=None, high=None):
    text = f"arith.{name} {x} : {x.type} to {type_of(x.shape, element)}"
    return k.op(text, x.shape, element, low, high)


def compare(k, predicate, x, y):
    name = "cmpf" if x.element.is_float else "cmpi"
    return k.op(f"arith.{name} {predicate}, {x}, {y} : {x.type}", x.shape, I1)


def select(k, condition, x, y, span):
    text = f"arith.select {condition}, {x}, {y} : {condition.type}, {x.type}"
    return k.op(text, x.shape, x.element, *span)


def below(k, x, exponent):
    """A float like x, with 1 in place of whatever is not smaller than 2^exponent."""
    limit = k.like(x, 2 ** min(exponent, x.element.bias, 100))
    size = k.apply("math.absf", x, low=0, high=x.magnitude)
    span = min(x.low, 1), max(x.high, 1)
    return select(k, compare(k, "olt", size, limit), x, k.like(x, 1), span)


def settle_zeros(k, x):
    """x, with +0 for each zero, after an op that may give either. Only real kernels can tell."""
    if not (k.is_real and x.element.is_float):
        return x
    return k.apply("arith.addf", x, k.like(x, 0), low=x.low, high=x.high)


def fit(k, x, bound):
    """A whole number like x that lies from -bound to bound, and is exact in its type.

    An infinite bound asks for nothing.
    """
    element = x.element
    if bound == ANY[1]:
        return x
    bound = min(bound, element.exact or bound)
    if x.magnitude <= bound:
        return x
    if not element.is_float:
        divisor = k.like(x, min(bound + 1, element.high))
        return k.apply("arith.remsi", x, divisor, low=0 if x.low >= 0 else -bound, high=bound)
    if not element.is_byte_float and not x.is_real and k.chance(0.1):
        return k.apply("arith.remf", x, k.like(x, bound), low=-bound, high=bound)
    whole = convert(k, x, I32 if x.magnitude <= I32.high else I64)
    return convert(k, fit(k, whole, bound), element)


def fit_natural(k, x, bound):
    """An integer like x that lies from 0 to bound."""
    bound = min(bound, x.element.high)
    if x.low >= 0 and x.high <= bound:
        return x
    if bound & (bound + 1) == 0 or bound == x.element.high:
        return k.apply("arith.andi", x, k.like(x, bound), low=0, high=bound)
    return k.apply("arith.remui", x, k.like(x, bound + 1), low=0, high=bound)


def rounded_range(x, element):
    if x.magnitude <= element.exact:
        return x.low, x.high
    power = 1 << (x.magnitude - 1).bit_length()
    return 0 if x.low >= 0 else -power, power


def between_integers(k, x, element):
    unsigned = k.chance(0.3)
    widens = element.bits > x.element.bits
    span = (0, (1 << x.element.bits) - 1) if unsigned and widens and x.low < 0 else (x.low, x.high)
    if INDEX in (x.element, element):
        return cast(k, "index_castui" if unsigned else "index_cast", x, element, *span)
    return cast(k, ("extui" if unsigned else "extsi") if widens else "trunci", x, element, *span)


def real_to_integer(k, x, element):
    if k.chance(0.3):
        size = k.apply("math.absf", below(k, x, element.bits), low=x.low, high=x.high)
        return cast(k, "fptoui", size, element)
    return cast(k, "fptosi", below(k, x, element.bits - 1), element)


def real_to_float(k, x, element):
    if element.bits > x.element.bits:
        return cast(k, "extf", x, element, *ANY)
    mode = f" {k.choice(ROUNDINGS)}" if k.chance(0.3) else ""
    text = f"arith.truncf {x}{mode} : {x.type} to {type_of(x.shape, element)}"
    return k.op(text, x.shape, element, *ANY)


def convert(k, x, element):
    """Any cast that is defined. It keeps numbers that are not negative and that the type holds."""
    source = x.element
    if source is element:
        return x
    if not source.is_float and not element.is_float:
        return between_integers(k, x, element)
    if source.is_byte_float:
        return convert(k, cast(k, "extf", x, k.choice([F16, F32]), x.low, x.high), element)
    if x.is_real and element.is_float and element.bits != source.bits:
        return real_to_float(k, x, element)
    if element.is_byte_float and (not source.is_float or source is F64):  # stock MLIR lacks these
        return convert(k, convert(k, x, F32), element)
    if {source, element} & {INDEX, I1}:
        return convert(k, convert(k, x, I32), element)
    if x.is_real and not element.is_float:
        return real_to_integer(k, x, element)
    if not element.is_float:
        x = x if x.magnitude <= element.high else fit(k, x, element.high)
        name = "fptoui" if x.low >= 0 and k.chance(0.5) else "fptosi"
        return cast(k, name, x, element, x.low, x.high)
    if source.is_float and source.bits == element.bits:
        return convert(k, convert(k, x, F32), element)
    if k.is_real and not source.is_float and x.magnitude > element.largest and k.chance(0.5):
        return cast(k, k.choice(["sitofp", "uitofp"]), x, element, *ANY)
    x = x if x.magnitude <= element.largest else fit(k, x, element.largest)
    if source.is_float:
        name = "extf" if element.bits > source.bits else "truncf"
    else:
        name = "uitofp" if x.low >= 0 and k.chance(0.5) else "sitofp"
    return cast(k, name, x, element, *rounded_range(x, element))


def to_number(k, x, among=NUMBERS):
    return x if x.element in among else convert(k, x, k.choice(among))


def storable(k, x):
    """Stock MLIR packs a tile of i1 into bits in memory, where a memref has a byte for each."""
    return convert(k, x, I8) if x.element is I1 and x.shape is not None else x
