"""The kernel being written: its text, its arguments, and the values in scope."""

import collections
import contextlib
import dataclasses
import math
import random
import re

import numpy as np

from .elements import INDEX, Element

SIZES = [1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8, 10, 12, 13, 16, 16, 20, 24, 32, 33, 40, 48, 64, 96, 128]
# Stock MLIR unrolls every dimension but the last, and its time grows faster than the tile.
MOST_ELEMENTS, MOST_ROWS = 256, 24


def type_of(shape, element):
    return str(element) if shape is None else f"vector<{''.join(f'{n}x' for n in shape)}{element}>"


def listed(items):
    return ", ".join(map(str, items))


def is_small(shape):
    return math.prod(shape) <= MOST_ELEMENTS and math.prod(shape[:-1]) <= MOST_ROWS


@dataclasses.dataclass(eq=False)
class Value:
    name: str
    shape: tuple | None  # None for a scalar
    element: Element
    low: int
    high: int

    def __str__(self):
        return self.name

    @property
    def type(self):
        return type_of(self.shape, self.element)

    @property
    def magnitude(self):
        return max(-self.low, self.high)


def hull(*values):
    return min(x.low for x in values), max(x.high for x in values)


@dataclasses.dataclass
class Scope:
    values: list = dataclasses.field(default_factory=list)
    counters: list = dataclasses.field(default_factory=list)  # indices known before any data is
    memrefs: list = dataclasses.field(default_factory=list)  # written ones, which may be read back
    trips: int = 1
    pipelined: bool = False  # by a number or a schedule, which tilec must obey
    stage: int | None = None  # for ops in a loop with a schedule


@dataclasses.dataclass
class Argument:
    name: str
    type: str
    value: np.ndarray | int  # a memref is a view of a flat array
    element: Element
    attributes: list = dataclasses.field(default_factory=list)


class Kernel:
    def __init__(self, seed, steps, schedules):
        self.random = random.Random(seed)
        self.choice, self.between = self.random.choice, self.random.randint
        self.steps, self.schedules = steps, schedules
        self.arguments, self.prologue, self.lines = [], [], []
        self.scopes = [Scope()]
        self.offered = {}
        self.mentions = collections.Counter()
        self.indices = {}
        self.names = 0
        self.is_addressing = False
        self.has_numbered_depth = False
        self.block, self.blocks = None, 1  # the number of the grid's iteration, and their count
        self.warps = self.choice([None, None, None, 1, 2, 4, 4, 8])

    def chance(self, probability):
        return self.random.random() < probability

    def shuffled(self, items):
        items = list(items)
        return self.random.sample(items, len(items))

    def numbers(self, count, low, high):
        source = np.random.default_rng(self.random.getrandbits(64))
        return source.integers(low, high, count, endpoint=True)

    def shape(self, least_rank=0, most_rank=4):
        ranks = [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4]
        rank = self.choice([r for r in ranks if least_rank <= r <= most_rank])
        while not is_small(shape := tuple(self.choice(SIZES) for _ in range(rank))):
            pass
        return shape

    def name(self, prefix="v"):
        self.names += 1
        return f"%{prefix}{self.names}"

    def line(self, text):
        self.mentions.update(re.findall(r"%\w+", text))
        self.lines.append("  " * len(self.scopes) + text)

    def value(self, shape, element, low=None, high=None):
        """An integer whose range is not given, or overflows, may be anything."""
        if not element.is_float and (low is None or low < element.low or high > element.high):
            low, high = element.low, element.high
        return Value(self.name(), shape, element, low, high)

    def op(self, text, shape, element, low=None, high=None):
        result = self.value(shape, element, low, high)
        self.line(f"{result} = {text}")
        return result

    def apply(self, name, *operands, low=None, high=None):
        """An op whose result has the type of its last operand."""
        x = operands[-1]
        stage = self.scopes[-1].stage
        marked = stage is not None and not self.is_addressing and self.chance(0.3)
        mark = f" {{tile.stage = {stage}}}" if marked and name.startswith("arith.") else ""
        text = f"{name} {listed(operands)}{mark} : {x.type}"
        return self.op(text, x.shape, x.element, low, high)

    def splat(self, number, shape, element):
        literal = element.literal(number)
        literal = literal if shape is None else f"dense<{literal}>"
        suffix = "" if shape is None and element.bits == 1 else f" : {type_of(shape, element)}"
        return self.op(f"arith.constant {literal}{suffix}", shape, element, number, number)

    def like(self, x, number):
        return self.splat(number, x.shape, x.element)

    def dense(self, numbers, shape, element):
        """The text of a constant tile."""
        literals = np.array([element.literal(int(n)) for n in numbers]).reshape(shape).tolist()
        text = str(literals).replace("'", "")
        return f"arith.constant dense<{text}> : {type_of(shape, element)}"

    def constant(self, shape, element, low, high):
        if shape is None:
            return self.splat(self.between(low, high), shape, element)
        text = self.dense(self.numbers(math.prod(shape), low, high), shape, element)
        return self.op(text, shape, element, low, high)

    def index(self, number):
        if number not in self.indices:
            self.indices[number] = Value(f"%c{number}", None, INDEX, number, number)
            self.prologue.append(f"  %c{number} = arith.constant {number} : index")
        return self.indices[number]

    def parameter(self, number, element=INDEX):
        """A scalar whose value the compiler cannot see."""
        x = Value(self.name("s"), None, element, number, number)
        self.arguments.append(Argument(x.name[1:], x.type, number, element))
        return x

    def index_or_parameter(self, number):
        return self.parameter(number) if self.chance(0.4) else self.index(number)

    def offer(self, *values):
        self.scopes[-1].values += values
        self.offered.update({x.name: x for x in values})

    def is_unused(self, x):
        return self.mentions[x.name] <= 1

    @property
    def is_pipelined(self):
        return any(scope.pipelined for scope in self.scopes)

    @property
    def repeats(self):
        """How often, at most, the whole grid runs the next line."""
        return self.blocks * math.prod(max(scope.trips, 1) for scope in self.scopes)

    def pick(self, suits):
        """A value in scope, or None. Late and unused ones are likelier, which makes long chains."""
        found, hidden = [], False
        for scope in self.scopes:
            hidden |= scope.pipelined and self.is_addressing
            found += filter(suits, scope.counters + ([] if hidden else scope.values))
        weights = [(n + 1) * (6 if self.is_unused(x) else 1) for n, x in enumerate(found)]
        return self.random.choices(found, weights)[0] if found else None

    @contextlib.contextmanager
    def addressing(self):
        """For a read's operands, which in a pipelined loop cannot wait for that loop's results."""
        before, self.is_addressing = self.is_addressing, True
        yield
        self.is_addressing = before

    @contextlib.contextmanager
    def region(self, opening, closing="}", **properties):
        self.line(opening)
        self.scopes.append(Scope(**properties))
        yield self.scopes[-1]
        self.scopes.pop()
        if closing:
            self.line(closing)

    def text(self, lines=None):
        arguments = ",\n    ".join(
            f"%{a.name}: {a.type}" + (f" {{{listed(a.attributes)}}}" if a.attributes else "")
            for a in self.arguments
        )
        hint = f" attributes {{tile.warps = {self.warps}}}" if self.warps else ""
        body = "\n".join(lines or self.prologue + self.lines)
        return f"func.func @kernel(\n    {arguments}){hint} {{\n{body}\n  return\n}}\n"
