"""Steps that move a tile's elements about."""

import math

from .casts import convert, to_number
from .elements import I8, I16, I32, I64, INDEX, INTEGERS, Element
from .kernel import SIZES, hull, is_small, listed, type_of
from .operands import broadcast, fresh, operand, partner, reshape, some_tile
from .transfers import some_index, write

I4 = Element("i4", 4, None)


def moved(k, text, shape, *sources):
    """In `text`, TYPE stands for the result's type."""
    element = sources[0].element
    return k.op(text.replace("TYPE", type_of(shape, element)), shape, element, *hull(*sources))


def permute(k, x, order):
    shape = tuple(x.shape[d] for d in order)
    return moved(k, f"vector.transpose {x}, {order} : {x.type} to TYPE", shape, x)


def transpose(k):
    x = some_tile(k, 2)
    return permute(k, x, k.shuffled(range(len(x.shape))) if len(x.shape) > 2 else [1, 0])


def stretch(k):
    x = some_tile(k, 0, 3)
    if x.shape and k.chance(0.5):
        at = k.between(1, len(x.shape))
        x = reshape(k, x, (*x.shape[:at], 1, *x.shape[at:]))
    elif k.chance(0.2):
        x = operand(k, None, x.element)
    own = x.shape or ()
    for _ in range(20):
        lead = [k.choice(SIZES)] if len(own) < 4 and (not own or k.chance(0.6)) else []
        shape = (*lead, *(k.choice(SIZES) if n == 1 else n for n in own))
        if is_small(shape):
            return broadcast(k, x, shape)
    return broadcast(k, x, own or (1,))


def shape_cast(k):
    x = some_tile(k)
    left, shape = math.prod(x.shape), []
    for _ in range(k.between(0, 3)):
        divisors = [n for n in range(1, 33) if left % n == 0 and n * math.prod(shape) <= 32]
        shape.append(k.choice(divisors))
        left //= shape[-1]
    return reshape(k, x, (*shape, left))


def bitcast(k):
    x = to_number(k, some_tile(k, 1), INTEGERS)
    bits = x.shape[-1] * x.element.bits
    fits = [
        e for e in (I4, I8, I16, I32, I64) if bits % e.bits == 0 and e.bits * 8 >= x.element.bits
    ]
    element = k.choice([e for e in fits if e is not x.element])
    shape = (*x.shape[:-1], bits // element.bits)
    y = k.op(f"vector.bitcast {x} : {x.type} to {type_of(shape, element)}", shape, element)
    return to_number(k, y, INTEGERS)


def interleave(k):
    x = some_tile(k)
    y = partner(k, x)
    shape = (*x.shape[:-1], 2 * math.prod(x.shape[-1:]))
    return moved(k, f"vector.interleave {x}, {y} : {x.type} -> TYPE", shape, x, y)


def deinterleave(k):
    x = some_tile(k, 1)
    # Stock MLIR cannot deinterleave f8, or indices.
    if x.shape[-1] % 2 or x.element.is_byte_float:
        return x
    x = convert(k, x, I64) if x.element is INDEX else x
    shape = (*x.shape[:-1], x.shape[-1] // 2)
    even, odd = (k.value(shape, x.element, x.low, x.high) for _ in range(2))
    k.line(f"{even}, {odd} = vector.deinterleave {x} : {x.type} -> {even.type}")
    k.offer(even)
    return odd


def some_box(k, shape):
    sizes = [k.choice([n, max(n // 2, 1), k.between(1, n)]) for n in shape]
    spare = [n - size for n, size in zip(shape, sizes, strict=True)]
    return [k.choice([0, n, k.between(0, n)]) for n in spare], sizes


def extract_slice(k):
    x = some_tile(k, 1)
    count = len(x.shape)
    if k.chance(0.2):  # stock MLIR folds a slice with too few offsets wrongly into an insertion
        x, count = fresh(k, x.shape, x.element), k.between(1, count)
    offsets, sizes = some_box(k, x.shape[:count])
    box = f"{{offsets = {offsets}, sizes = {sizes}, strides = {[1] * count}}}"
    text = f"vector.extract_strided_slice {x} {box} : {x.type} to TYPE"
    return moved(k, text, (*sizes, *x.shape[count:]), x)


def insert_slice(k):
    x = some_tile(k, 1)
    offsets, sizes = some_box(k, x.shape)
    part = operand(k, tuple(sizes[k.between(0, len(sizes) - 1) :]), x.element, other_than=x)
    box = f"{{offsets = {offsets}, strides = {[1] * len(part.shape)}}}"
    text = f"vector.insert_strided_slice {part}, {x} {box} : {part.type} into TYPE"
    return moved(k, text, x.shape, x, part)


def some_position(k, x):
    """The text of a position in x, and the shape of what is there."""
    count = k.between(min(1, len(x.shape)), len(x.shape))
    position = [k.between(0, n - 1) for n in x.shape[:count]]
    # Stock MLIR takes a dynamic position only in the last dimension.
    if position and count == len(x.shape) and k.chance(0.6):
        position[-1] = some_index(k, x.shape[-1] - 1)
    return listed(position), x.shape[count:] or None


def extract(k):
    x = some_tile(k)
    position, shape = some_position(k, x)
    return moved(k, f"vector.extract {x}[{position}] : TYPE from {x.type}", shape, x)


def insert(k):
    x = some_tile(k)
    position, shape = some_position(k, x)
    part = operand(k, shape, x.element)
    # Where this is a read's only use, stock MLIR crashes on x, and drops the padding of the part.
    for tile in x, part:
        if len(tile.shape or ()) > 1:
            write(k, tile)
    text = f"vector.insert {part}, {x}[{position}] : {part.type} into TYPE"
    return moved(k, text, x.shape, x, part)


def shuffle(k):
    x = some_tile(k, 1)
    rows, rest = x.shape[0], x.shape[1:]
    y = operand(k, (k.choice([rows, k.between(1, 4)]), *rest), x.element, other_than=x)
    count = k.between(1, rows + 2) if rest else k.choice(SIZES)
    picks = [k.between(0, rows + y.shape[0] - 1) for _ in range(count)]
    return moved(k, f"vector.shuffle {x}, {y} {picks} : {x.type}, {y.type}", (count, *rest), x, y)


def from_elements(k):
    x = some_tile(k, 1)
    if math.prod(x.shape) > 16:
        parts = [operand(k, None, x.element) for _ in range(k.between(1, 3))]
    else:
        parts = [k.value(None, x.element, x.low, x.high) for _ in range(math.prod(x.shape))]
        k.line(f"{listed(parts)} = vector.to_elements {x} : {x.type}")
    shape = k.choice([(3,), (8,), (2, 3), (2, 1, 2)])
    chosen = k.random.choices(parts, k=math.prod(shape))
    return moved(k, f"vector.from_elements {listed(chosen)} : TYPE", shape, *chosen)


def step(k):
    x = k.pick(lambda x: x.shape)
    shape = x.shape if x else k.shape(1)
    n = shape[-1]
    return broadcast(k, k.op(f"vector.step : vector<{n}xindex>", (n,), INDEX, 0, n - 1), shape)


STEPS = {
    transpose: 5,
    stretch: 4,
    shape_cast: 4,
    bitcast: 2,
    interleave: 2,
    deinterleave: 2,
    extract_slice: 3,
    insert_slice: 3,
    extract: 3,
    insert: 2,
    shuffle: 2,
    from_elements: 1,
    step: 1,
}
