"""Arguments that cover a format's whole range, as bits."""

import itertools

import numpy as np
from formats import Real

PI = 4 * np.arctan(Real(1))
# The f32s and the f64s that come closest to a multiple of pi/2, where most bits cancel.
NEAR_QUARTER_TURNS = [16367173 * 2.0**72, 10741887 * 2.0**11, 6381956970095103 * 2.0**797]


def neighbours(f, numbers, reach):
    steps = np.arange(-reach, reach + 1).astype(f.unsigned)
    return (f.encode(numbers)[:, None] + steps).ravel()


def with_both_signs(f, bits):
    return np.concatenate([bits, bits ^ f.encode([-0.0])])


def specials(f):
    """The values for which C's annex F has a rule, and odd, even and fractional powers."""
    odd = 2.0 ** (f.fraction_bits + 1) - 1
    largest = f.overflow * (1 - Real(2) ** -(f.fraction_bits + 1))
    numbers = [0, f.least, f.least_normal, 0.5, 1, 1.5, 2, 3, odd, odd + 1, largest, np.inf, np.nan]
    return with_both_signs(f, f.encode(numbers))


def hard_cases(f):
    """Where results overflow, vanish or cancel, and where methods tend to change."""
    ends = np.array([f.overflow, 2 * f.overflow, f.least_normal, f.least, f.least / 2])
    whole = np.arange(1, 65)
    return with_both_signs(
        f,
        np.concatenate(
            [
                neighbours(f, [1], 64),
                neighbours(f, [*ends, *np.log(ends), *np.log2(ends), *np.sqrt(ends)], 4),
                neighbours(f, np.sqrt(-np.log(ends[2:])), 4),
                neighbours(f, [*whole * PI / 4, *whole * np.log(Real(2)) / 2, *whole / 8], 1),
                neighbours(f, [*NEAR_QUARTER_TURNS, *Real(3) ** whole[:32] * PI / 2], 1),
                neighbours(f, [2**0.5, 0.5**0.5, *10.0 ** whole[:22], *whole[:16] ** 3], 1),
                neighbours(f, 2.0 ** (f.fraction_bits + np.arange(-2, 3)), 3),
            ]
        ),
    )


def sweep(f, count, random):
    """Half is spread evenly over all exponents, and half lies where functions bend the most."""
    half = count // 2
    stride = (1 << f.bits) // half
    spread = np.arange(half, dtype=np.uint64) * np.uint64(stride)
    spread += random.integers(0, stride, half, dtype=np.uint64)
    bend = np.exp2(random.uniform(-6, 5, half).astype(Real)) * random.choice([-1, 1], half)
    return np.concatenate([spread.astype(f.unsigned), f.encode(bend)])


def singles(f, count, random):
    if f.bits == 16:
        return [np.arange(1 << 16).astype(np.uint16)]
    subnormal = f.least_normal * np.exp2(-random.uniform(0, f.fraction_bits, 128))
    finite_exp = random.uniform(-1.1, 1, count // 8) * np.log(f.overflow)
    parts = [with_both_signs(f, f.encode(subnormal)), f.encode(finite_exp)]
    return [np.concatenate([specials(f), hard_cases(f), sweep(f, count, random), *parts])]


def tuples(f, count, random, arity):
    """Every tuple of special values, then random ones."""
    grid = np.array(list(itertools.product(specials(f), repeat=arity)), f.unsigned).T
    columns = []
    for column in grid:
        far, near = (random.permutation(half) for half in np.split(sweep(f, count, random), 2))
        mixed = random.permutation(np.concatenate([far, near]))[: count // 4]
        columns.append(np.concatenate([column, far, near, mixed]))
    return columns


def pairs(f, count, random):
    return tuples(f, count, random, 2)


def triples(f, count, random):
    return tuples(f, count, random, 3)


def joined(*groups):
    return [np.concatenate(columns) for columns in zip(*groups, strict=True)]


def finite_powers(f, count, random):
    """Bases, many close to 1, and the exponents that take them all over the format's range."""
    logarithms = np.exp2(random.uniform(-f.fraction_bits, np.log2(f.most_exponent), count))
    x = f.decode(f.encode(np.exp2(logarithms.astype(Real) * random.choice([-1, 1], count))))
    return x, random.uniform(-1.2, 1.05, count) * f.most_exponent / np.log2(x)


def powers(f, count, random):
    x, y = finite_powers(f, count // 2, random)
    real, whole = [f.encode(x), f.encode(y)], [f.encode(-x), f.encode(np.rint(y))]
    return joined(pairs(f, count // 2, random), real, whole)


def whole_powers(f, count, random):
    x, y = finite_powers(f, count, random)
    exponents = [0, 1, -1, 2, -2, 3, -3, 2**24 + 1, 2**31 - 1, -(2**31)]
    grid = np.meshgrid(specials(f), np.array(exponents, np.int32))
    n = np.clip(np.nan_to_num(y), -(2**31), 2**31 - 1).astype(np.int32)
    return joined([g.ravel() for g in grid], [f.encode(x * random.choice([-1, 1], count)), n])


def cancelling(f, count, random):
    x, y = (random.permutation(sweep(f, count // 4, random)) for _ in range(2))
    return joined(triples(f, count, random), [x, y, f.encode(-f.decode(x) * f.decode(y))])


def clamps(f, count, random):
    """Upstream leaves the result open where the bounds are out of order, or zeros meet."""
    columns = triples(f, count, random)
    x, low, high = map(f.decode, columns)
    return [c[(low < high) & ((x != 0) | ((low != 0) & (high != 0)))] for c in columns]
