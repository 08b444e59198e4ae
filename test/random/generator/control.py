"""The grid, branches and loops, and the steps inside them."""

import contextlib
import math

from .casts import compare, fit
from .elements import I1, INDEX
from .kernel import hull, is_small, listed
from .operands import operand, some_value
from .streams import Sum, SumOfProducts, SumOfRealProducts
from .transfers import some_index, write

# How a loop's reads are spread over the stages before that of their users.
SCHEDULES = {
    "together": lambda k, first, use: first,
    "apart": lambda k, first, use: k.between(0, use),
}


def run_steps(k, count):
    steps = {s: w for s, w in k.steps.items() if s not in STEPS or len(k.scopes) < 4}
    for step in k.random.choices(list(steps), list(steps.values()), k=count):
        x = step(k)
        if x and x not in k.scopes[-1].values:
            k.offer(x)
            # A later step may keep no more of a real number than its sign or its whole part.
            if x.is_real and k.chance(0.5):
                write(k, x)


def write_unused(k):
    for x in list(k.scopes[-1].values):
        if k.is_unused(x):
            write(k, x)


@contextlib.contextmanager
def grid(k):
    counts = k.choice([[1], [2], [2], [3], [2, 2], [1, 3], [2, 1, 2]])
    starts, steps = ([k.choice(among) for _ in counts] for among in ([0, 0, 0, 5], [1, 1, 3, 16]))
    ends = [a + n * s - k.between(0, s - 1) for a, n, s in zip(starts, counts, steps, strict=True)]
    ends = [k.parameter(n) if k.chance(0.6) else n for n in ends]
    names = listed(k.name("i") for _ in counts)
    header = f"scf.forall ({names}) = ({listed(starts)}) to ({listed(ends)}) step ({listed(steps)})"
    with k.region(header + " {") as scope:
        dims = listed(f"d{d}" for d in range(len(counts)))
        number = " + ".join(
            f"((d{d} - {starts[d]}) floordiv {steps[d]}) * {math.prod(counts[d + 1 :])}"
            for d in range(len(counts))
        )
        k.blocks = math.prod(counts)
        text = f"affine.apply affine_map<({dims}) -> ({number})>({names})"
        k.block = k.op(text, None, INDEX, 0, k.blocks - 1)
        scope.counters.append(k.block)
        yield


def finish(k, values):
    types = f" {listed(values)} : {listed(x.type for x in values)}" if values else ""
    k.mentions.update(x.name for x in values)
    write_unused(k)
    k.line(f"scf.yield{types}")


def branch(k):
    condition = operand(k, None, I1)
    models = [some_value(k) for _ in range(k.between(0, 2))]
    results = [k.value(x.shape, x.element, x.low, x.high) for x in models]
    yielded = []
    header = f"scf.if {condition}"
    if results:
        header = f"{listed(results)} = {header} -> ({listed(x.type for x in results)})"
    for opening, closing in ((header + " {", None), ("} else {", "}")):
        with k.region(opening, closing):
            run_steps(k, k.between(0, 2))
            yielded.append([operand(k, x.shape, x.element) for x in models])
            finish(k, yielded[-1])
    for result, *sides in zip(results, *yielded, strict=True):
        result.low, result.high = hull(*sides)
    k.offer(*results)


def some_starts(k, least):
    """Values for a loop to carry, each within the range that `carried` gives it."""
    starts = [some_value(k) for _ in range(k.between(least, 2))]
    starts = [x for x in starts if least or is_small(x.shape or ())]
    return [fit(k, x, carried_bound(k, x)) if x.element.is_float else x for x in starts]


def carried_bound(k, x):
    """It is 0 for an integer, which may be anything."""
    return math.inf if k.is_real and x.element.is_float else min(x.element.exact, 100)


def carried(k, x):
    bound = carried_bound(k, x)
    return k.value(x.shape, x.element, *((-bound, bound) if bound else ()))


def next_value(k, x):
    return operand(k, x.shape, x.element, x.high if x.element.is_float else None, other_than=x)


class Stages:
    """A loop's hints."""

    def __init__(self, k, streams):
        self.k, self.use, self.depth = k, None, k.choice([None, None, '"auto"', 1])
        if streams and k.schedules and k.chance(0.5):
            self.first, self.depth = k.between(0, 1), None
            self.use = self.first + k.between(0, 4)
        elif k.chance(0.7 if streams else 0.2):
            self.depth = k.between(2, 8)
        self.count = self.depth if isinstance(self.depth, int) else (self.use or 0) + 1
        self.is_order = self.count > 1 or self.use is not None
        self.attribute = f" {{tile.stages = {self.depth}}}" if self.depth else ""
        k.has_numbered_depth |= self.count > 1

    def read(self):
        if self.use is None:
            return None
        return SCHEDULES[self.k.schedules](self.k, self.first, self.use)


def counted_loop(k, kinds=(), is_long_sum=False):
    stages = Stages(k, kinds)
    trips = k.choice([k.between(0, 2 * stages.count + 1), k.between(2, 5)])
    trips = k.between(20, 70) if is_long_sum else trips
    streams = [kind(k, trips) for kind in kinds]
    stride = streams[0].extent if streams and k.chance(0.8) else k.between(1, 5)
    first = k.choice([0, 0, 0, stride, 3])
    past = max(first + trips * stride - k.choice([0, k.between(0, stride - 1)]), 0)
    end = k.index_or_parameter(past)
    if k.chance(0.25):  # it may differ between blocks, and lie before the start
        end = k.apply("arith.subi", end, some_index(k, 2 * stride))
    bounds = f"{k.index_or_parameter(first)} to {end} step {k.index_or_parameter(stride)}"
    last = first + max(trips - 1, 0) * stride
    counter = k.value(None, INDEX, first, last)

    others = [] if is_long_sum else some_starts(k, 0 if streams else 1)
    # A cursor follows the counter, but as a value that the loop carries.
    cursors = [k.index(first)] if streams and k.chance(0.2) else []
    starts = [s.start for s in streams] + others + cursors

    def new_values():
        sums = [k.value(s.start.shape, s.start.element, -s.most, s.most) for s in streams]
        places = [k.value(None, INDEX, first, last) for _ in cursors]
        return sums, [carried(k, x) for x in others], places

    (totals, inner, places), results = new_values(), new_values()
    pairs = listed(f"{x} = {y}" for x, y in zip(totals + inner + places, starts, strict=True))
    header = f"{listed(x for group in results for x in group)} = scf.for {counter} = {bounds} "
    header += f"iter_args({pairs}) -> ({listed(x.type for x in starts)}) {{"
    properties = dict(trips=trips, pipelined=stages.is_order, stage=stages.use)
    with k.region(header, "}" + stages.attribute, counters=[counter], **properties):
        k.offer(*inner)
        place = places[0] if places else counter
        sums = [s.advance(k, place, x, stages) for s, x in zip(streams, totals, strict=True)]
        if not is_long_sum:
            run_steps(k, k.choice([0, 0, 1, 2]) if streams else k.between(1, 3))
        with k.addressing():
            moved = [k.apply("arith.addi", x, k.index(stride)) for x in places]
        finish(k, sums + [next_value(k, x) for x in inner] + moved)
    for stream, total in zip(streams, results[0], strict=True):
        stream.finish(k, total)
    k.offer(*results[1])


def streaming_loop(k):
    product = SumOfRealProducts if k.is_real and k.chance(0.7) else SumOfProducts
    counted_loop(k, k.choice([[Sum], [Sum, Sum], [product], [product], [product, Sum]]))


def long_sum(k):
    """A loop of nothing but products, with enough trips for a cluster to share."""
    product = SumOfRealProducts if k.is_real else SumOfProducts
    counted_loop(k, [product] * k.choice([1, 1, 2]), is_long_sum=True)


def while_loop(k):
    limit = some_index(k, 3)
    starts = some_starts(k, 1)
    before, after, results = (
        [k.value(None, INDEX, 0, 4), *(carried(k, x) for x in starts)] for _ in range(3)
    )
    types = listed(x.type for x in before)
    pairs = listed(f"{x} = {y}" for x, y in zip(before, [k.index(0), *starts], strict=True))
    header = f"{listed(results)} = scf.while ({pairs}) : ({types}) -> ({types}) {{"
    with k.region(header, None, trips=5):
        k.offer(*before[1:])
        run_steps(k, k.between(0, 1))
        more = compare(k, "sle", before[0], limit)
        if k.chance(0.3):
            more = k.apply("arith.andi", more, operand(k, None, I1))
        k.mentions.update(x.name for x in before)
        write_unused(k)
        k.line(f"scf.condition({more}) {listed(before)} : {types}")
    with k.region("} do {", trips=4):
        k.line(f"^bb0({listed(f'{x}: {x.type}' for x in after)}):")
        k.offer(*after)
        run_steps(k, k.between(1, 2))
        count = k.apply("arith.addi", after[0], k.index(1))
        finish(k, [count, *(next_value(k, x) for x in after[1:])])
    k.offer(*results[1:])


STEPS = {branch: 4, counted_loop: 3, streaming_loop: 8, while_loop: 2}
