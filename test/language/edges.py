#!/usr/bin/python3
"""Ops on tiles, memrefs and loops, in their rare forms, against their documentation."""

import functools
import itertools
import pathlib
import tempfile

import numpy as np
from cases import harness

ELEMENTS = dict(b1="i1", i1="i8", i4="i32", i8="i64", f2="f16", f4="f32", f8="f64")
LEAST, MOST = -(2**63), 2**63 - 1
CASES = []
rng = np.random.default_rng(0)


def spell(kind, x):
    return f"{kind}<{''.join(f'{n}x' for n in x.shape)}{ELEMENTS[x.dtype.str[1:]]}>"


def tile(x):
    return spell("vector", x)


def whole(name, x):
    return f"%{name}_memory[{', '.join(['%c0'] * x.ndim)}] : {spell('memref', x)}, {tile(x)}"


def add(name, body, given, wanted, updated=None, after=""):
    """A kernel around `body`. An array x is the memref %x_memory, and the tile %x: those `given`
    are loaded before the body, and those `wanted` stored after it. A number is an index. `updated`
    has what the body itself leaves in some of the given memrefs."""
    arrays = {n: x for n, x in (given | wanted).items() if isinstance(x, np.ndarray)}
    numbers = {n: x for n, x in given.items() if n not in arrays}
    signature = [f"%{n}_memory: {spell('memref', x)}" for n, x in arrays.items()]
    lines = [
        f"func.func @edge({', '.join(signature + [f'%{n}: index' for n in numbers])}) {{",
        *(f"%c{n} = arith.constant {n} : index" for n in range(4)),
        "scf.forall (%block) in (1) {",
        *(f"%{n} = vector.load {whole(n, x)}" for n, x in arrays.items() if n in given and x.size),
        body,
        *(f"vector.store %{n}, {whole(n, x)}" for n, x in wanted.items()),
        f"}}\nreturn\n}}\n{after}",
    ]
    before = given | {n: harness.poison(x.shape, x.dtype) for n, x in wanted.items()}
    arguments = {f"{n}_memory": before[n].copy() for n in arrays} | numbers
    results = {f"{n}_memory": x for n, x in (wanted | (updated or {})).items()}
    CASES.append((name, "\n".join(lines), arguments, results))


def distinct(*shape):
    return (rng.permutation(int(np.prod(shape))) + 1).reshape(shape).astype(np.int32)


def random_mask(*shape):
    return rng.random(shape) < 0.5


def indices(name, values):
    """The line that makes the tile `name` of these indices."""
    count = len(values)
    return (
        f"%{name}_parts = vector.from_elements {', '.join(values)} : vector<{count}xindex>\n"
        f"%{name} = arith.index_cast %{name}_parts : vector<{count}xindex> to vector<{count}xi64>\n"
    )


def movement():
    x, patch = distinct(32), distinct(8) + 100
    both = np.concatenate([x[:12], patch, x[20:]])
    body = """%blank = arith.constant dense<-1> : vector<64xi32>
      %once = vector.insert_strided_slice %x, %blank {offsets = [0], strides = [1]}
        : vector<32xi32> into vector<64xi32>
      %twice = vector.insert_strided_slice %patch, %once {offsets = [12], strides = [1]}
        : vector<8xi32> into vector<64xi32>
      %y = vector.extract_strided_slice %twice {offsets = [8], sizes = [16], strides = [1]}
        : vector<64xi32> to vector<16xi32>"""
    add("slice_of_insertions", body, dict(x=x, patch=patch), dict(y=both[8:24]))

    # An element, and a row, from each place in each op that extraction looks through.
    x, row, column = distinct(2, 3, 2), distinct(2) + 20, distinct(3, 1) + 30
    inserted = x.copy()
    inserted[1, 0], inserted[1, 0, 1], inserted[0, 2] = row, 77, row
    makers = dict(
        inserted=(inserted, f"vector.insert %row, %twice[0, 2] : {tile(row)} into TILE"),
        turned=(x.transpose(1, 2, 0), f"vector.transpose %x, [1, 2, 0] : {tile(x)} to TILE"),
        twice_turned=(
            x.transpose(2, 1, 0),
            "vector.transpose %turned, [1, 0, 2] : vector<3x2x2xi32> to TILE",
        ),
        cast=(x.reshape(3, 1, 4), f"vector.shape_cast %x : {tile(x)} to TILE"),
        spread=(
            np.broadcast_to(column, x.shape),
            f"vector.broadcast %column : {tile(column)} to TILE",
        ),
        constant=(x, f"arith.constant dense<{x.tolist()}> : TILE"),
        listed=(np.int32([[[77, 5]]]), "vector.from_elements %lone, %five : TILE"),
    )
    body = f"""%lone = arith.constant 77 : i32
      %five = arith.constant 5 : i32
      %once = vector.insert %row, %x[1, 0] : {tile(row)} into {tile(x)}
      %twice = vector.insert %lone, %once[1, 0, 1] : i32 into {tile(x)}\n"""
    wanted = {}
    for name, (y, text) in makers.items():
        body += f"%{name} = {text.replace('TILE', tile(y))}\n"
        for n, place in enumerate(np.ndindex(y.shape)):
            body += f"%{name}{n} = vector.extract %{name}{list(place)} : i32 from {tile(y)}\n"
        elements = ", ".join(f"%{name}{n}" for n in range(y.size))
        body += f"%all_{name} = vector.from_elements {elements} : {tile(y)}\n"
        body += f"%part_{name} = vector.extract %{name}[0] : {tile(y[0])} from {tile(y)}\n"
        wanted |= {f"all_{name}": y, f"part_{name}": y[0]}
    add("extractions", body, dict(x=x, row=row, column=column), wanted)


def rearranged(x):
    """The text of a broadcast, a transpose or a shape_cast of the tile SOURCE, and its result."""
    way = rng.choice(["broadcast", "transpose", "shape_cast"])
    if way == "transpose":
        order = rng.permutation(x.ndim).tolist()
        return f"vector.transpose SOURCE, {order}", x.transpose(order)
    if way == "broadcast":
        lead = rng.integers(1, 3, rng.integers(2 if x.ndim < 4 else 1)).tolist()
        shape = lead + [rng.integers(1, 3) if n == 1 else n for n in x.shape]
        return "vector.broadcast SOURCE", np.broadcast_to(x, shape)
    shape = [n for n in x.shape if n > 1] + [1] * rng.integers(3)
    return "vector.shape_cast SOURCE", x.reshape(rng.permutation(shape or [1]))


def rearrangements():
    """Folders join these ops in pairs, and dimensions of size 1 or of equal size mislead them."""
    sources = dict(a=distinct(2), b=distinct(2, 1), c=distinct(2, 2), d=distinct(1, 2, 3))
    body, wanted = "", {}
    for chain, (name, x) in enumerate(list(sources.items()) * 20):
        for link in range(3):
            text, y = rearranged(x)
            op = text.replace("SOURCE", f"%{name}")
            name = f"y{chain}_{link}"
            body, x = body + f"%{name} = {op} : {tile(x)} to {tile(y)}\n", y
        wanted[name] = np.ascontiguousarray(x)
    add("rearrangements", body, sources, wanted)


def negated_branch():
    body = f"""%true = arith.constant true
      %is_zero = arith.cmpi eq, %n, %c0 : index
      %is_not = arith.xori %is_zero, %true : i1
      %chosen = scf.if %is_not -> index {{ scf.yield %c1 : index }} else {{ scf.yield %c2 : index }}
      {indices("y", ["%chosen"])}"""
    add("negated_branch", body, dict(n=5), dict(y=np.array([1])))


def carried_values():
    """What a loop carries is not bounded as its variable is."""
    body = f"""%five = arith.constant 5 : index
      %r:3 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %c2, %below = %c0, %sum = %c0)
          -> (index, index, index) {{
        %is_below = arith.cmpi slt, %x, %c3 : index
        %more = arith.addi %below, %c1 : index
        %counted = scf.if %is_below -> index {{ scf.yield %more : index }}
          else {{ scf.yield %below : index }}
        %square = arith.muli %x, %x : index
        %cell = memref.load %table_memory[%i] : memref<3xi64>
        %factor = arith.index_cast %cell : i64 to index
        %next = arith.muli %x, %factor : index
        %fifth = arith.divsi %square, %five : index
        %part = arith.remsi %x, %five : index
        %both = arith.addi %fifth, %part : index
        %total = arith.addi %sum, %both : index
        scf.yield %next, %counted, %total : index, index, index
      }}
      {indices("y", ["%r#1", "%r#2"])}"""
    carried = np.array([2, 2**29, -(2**30)])
    total = (carried**2 // 5 + np.fmod(carried, 5)).sum()
    add("carried_values", body, dict(table=np.array([2**28, -2, 1])), dict(y=np.array([2, total])))


def views():
    x = distinct(3, 7, 6, 8)
    unknown = "memref<?x?x?x?xi32, strided<[?, ?, ?, ?], offset: ?>>"
    body = f"%all = memref.cast %x_memory : {spell('memref', x)} to {unknown}\n"
    body += "%pad = arith.constant -1 : i32\n"
    wanted = {}
    boxes = [
        ([1, 4, 1, 5], [1, 4, 5]),
        ([1, 4, 1, 5], [4, 1, 5]),
        ([2, 1, 3, 1], [2, 1, 3]),
        ([1, 1, 3, 1], [1, 3]),
        ([1, 1, 3, 1], [3, 1]),
    ]
    for n, (sizes, kept) in enumerate(boxes):
        y = x[tuple(slice(1, 1 + size) for size in sizes)].reshape(kept)
        part = f"{spell('memref', y)[:-1]}, strided<[{', '.join('?' * y.ndim)}], offset: ?>>"
        origin = ", ".join(["%c0"] * y.ndim)
        body += f"""%view{n} = memref.subview %all[1, 1, 1, 1] {sizes} [1, 1, 1, 1]
            : {unknown} to {part}
          %y{n} = vector.transfer_read %view{n}[{origin}], %pad : {part}, {tile(y)}\n"""
        wanted[f"y{n}"] = y
    add("unit_dimensions", body, dict(x=x), wanted)

    # A select of memrefs makes normalization rewrite before it has resolved the views.
    part = "memref<1x?x?xi32, strided<[?, ?, ?], offset: ?>>"
    body = f"""%all = memref.cast %x_memory : {spell("memref", x)} to {unknown}
      %is_first = arith.cmpi eq, %rows, %c2 : index
      %one = memref.subview %all[0, 0, 0, 0] [1, %rows, 1, %c3] [1, 1, 1, 1] : {unknown} to {part}
      %either = arith.select %is_first, %one, %one : {part}
      %height = memref.dim %one, %c1 : {part}
      %width = memref.dim %either, %c2 : {part}
      {indices("y", ["%height", "%width"])}"""
    add("sizes_of_a_subview", body, dict(x=x, rows=5), dict(y=np.array([5, 3])))

    body = """%pad = arith.constant 9 : i32
      %y = vector.transfer_read %x_memory[%c0], %pad : memref<0xi32>, vector<4xi32>
      vector.transfer_write %y, %x_memory[%c0] : vector<4xi32>, memref<0xi32>
      %inside = vector.transfer_read %z_memory[%c2], %pad : memref<6xi32>, vector<4xi32>
      %across = vector.transfer_read %z_memory[%c3], %pad : memref<6xi32>, vector<4xi32>"""
    z = distinct(6)
    wanted = dict(y=np.full(4, 9, np.int32), inside=z[2:], across=np.int32([*z[3:], 9]))
    add("ends_of_memrefs", body, dict(x=np.zeros(0, np.int32), z=z), wanted)

    x, keep, other = distinct(3, 16), random_mask(3, 8), -distinct(3, 8)
    expanded, packed = other.copy(), x.copy()
    for r, row in enumerate(keep):
        expanded[r, row] = x[r, 2 : 2 + 2 * row.sum() : 2] if row.sum() < 8 else 0
        packed[r, 2 : 2 + 2 * row.sum() : 2] = other[r, row]
    gaps = "memref<3x8xi32, strided<[16, 2]>>"
    types = f"{gaps}, {tile(keep)}, {tile(other)}"
    body = f"""%gaps = memref.subview %x_memory[0, 0] [3, 8] [1, 2] : memref<3x16xi32> to {gaps}
      %y = vector.expandload %gaps[%c0, %c1], %keep, %other : {types} into {tile(other)}
      vector.compressstore %gaps[%c0, %c1], %keep, %other : {types}"""
    add(
        "compressed_rows", body, dict(x=x, keep=keep, other=other), dict(y=expanded), dict(x=packed)
    )


def masks():
    x, other, out = distinct(4, 8), -distinct(4, 8), distinct(4, 8) + 100
    own, around = random_mask(4, 8), random_mask(4, 8)
    given = dict(x=x, other=other, out=out, own=own, around=around, turned=other.T, row=around[0])
    t, m, memory = tile(x), tile(own), spell("memref", x)
    read = "vector.transfer_read %x_memory[%c0, %c0], %pad"
    transposed = "{permutation_map = affine_map<(i, j) -> (j, i)>}"
    repeated = "{in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (0, j)>}"
    body = f"""%pad = arith.constant 0 : i32
      %places = arith.constant dense<{np.arange(32).reshape(4, 8).tolist()}> : {t}
      %zeros = arith.constant dense<0> : {t}
      %both = vector.mask %around, %other {{ {read}, %own : {memory}, {t} }} : {m} -> {t}
      %columns = vector.mask %around, %turned {{ {read} {transposed} : {memory}, {tile(x.T)} }}
        : {m} -> {tile(x.T)}
      %rows = vector.mask %row, %other {{ {read} {repeated} : {memory}, {t} }} : vector<8xi1> -> {t}
      %empty = vector.mask %around, %other {{ vector.yield %x : {t} }} : {m} -> {t}
      %gathered = vector.mask %around {{
        vector.gather %x_memory[%c0, %c0] [%places], %own, %zeros : {memory}, {t}, {m}, {t} into {t}
      }} : {m} -> {t}
      vector.mask %around {{
        vector.transfer_write %x, %out_memory[%c0, %c0], %own : {t}, {memory}
      }} : {m}"""
    wanted = dict(
        both=np.where(around, x * own, other),
        columns=np.where(around, x, other).T,
        rows=np.where(around[0], x[0], other),
        empty=np.where(around, x, other),
        gathered=x * (own & around),
    )
    add("masks_within_masks", body, given, wanted, dict(out=np.where(own & around, x, out)))


def as_unsigned(combine):
    return lambda x, y: combine(x.view(np.uint32), y.view(np.uint32)).view(np.int32)


INTEGER_KINDS = {
    "add": np.add,
    "mul": np.multiply,
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "minui": as_unsigned(np.minimum),
    "maxui": as_unsigned(np.maximum),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
FLOAT_KINDS = dict(
    add=np.add,
    mul=np.multiply,
    minimumf=np.minimum,
    maximumf=np.maximum,
    minnumf=np.fmin,
    maxnumf=np.fmax,
)


def fold(combine, terms, start, mask=None):
    """Along the first axis."""
    for term, kept in zip(terms, np.ones(terms.shape, bool) if mask is None else mask, strict=True):
        start = np.where(kept, combine(start, np.ascontiguousarray(term)), start)
    return start


def reductions(dtype, kinds, edges):
    """Each kind, with no reduced dimension, with one of size 1, and under each sort of mask."""
    x, start = (rng.choice(np.array(edges, dtype), shape) for shape in ((3, 16), 16))
    some = random_mask(3, 16)
    given, wanted = dict(x=x, start=start, some=some, first=x[0], unit=x[:1]), {}
    body = """%all = vector.constant_mask [3, 16] : vector<3x16xi1>
      %none = vector.create_mask %c3, %c0 : vector<3x16xi1>\n"""
    for kind, combine in kinds.items():
        op, t = f"vector.multi_reduction <{kind}>,", tile(start)
        body += f"%{kind}_alone = {op} %first, %start [] : {t} to {t}\n"
        body += f"%{kind}_unit = {op} %unit, %start [0] : {tile(x[:1])} to {t}\n"
        wanted[f"{kind}_alone"] = wanted[f"{kind}_unit"] = combine(x[0], start)
        for name, mask in dict(all=some | True, none=some & False, some=some).items():
            inner = f"{op} %x, %start [0] : {tile(x)} to {t}"
            body += f"%{kind}_{name} = vector.mask %{name} {{ {inner} }} : {tile(some)} -> {t}\n"
            wanted[f"{kind}_{name}"] = fold(combine, x, start, mask)
    add(f"reductions_{np.dtype(dtype).name}", body, given, wanted)


def contractions(narrow, wide, kinds):
    """Each kind, of operands that are extended, transposed and broadcast first."""
    a, b, c = (rng.choice([-2, -1, 1, 2], (4, 4)).astype(t) for t in (narrow, narrow, wide))
    extend = "extf" if c.dtype.kind == "f" else "extsi"
    t, cube = tile(c), tile(np.stack([c] * 4))
    body = f"""%left = arith.{extend} %a : {tile(a)} to {t}
      %stored = arith.{extend} %b : {tile(b)} to {t}
      %right = vector.transpose %stored, [1, 0] : {t} to {t}
      %copies = vector.broadcast %left : {t} to {cube}\n"""
    products, wanted = a.astype(wide).T[:, :, None] * b.T[:, None, :], {}
    forms = dict(plain=("%left", t, "m, k"), spread=("%copies", cube, "n, m, k"))
    for (kind, combine), (form, (lhs, type, dims)) in itertools.product(
        kinds.items(), forms.items()
    ):
        maps = ", ".join(f"affine_map<(m, n, k) -> ({d})>" for d in (dims, "k, n", "m, n"))
        body += f"""%{kind}_{form} = vector.contract {{indexing_maps = [{maps}],
          iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<{kind}>}}
          {lhs}, %right, %c : {type}, {t} into {t}\n"""
        wanted[f"{kind}_{form}"] = fold(combine, products, c)
    add(f"contractions_{c.dtype.name}", body, dict(a=a, b=b, c=c), wanted)


def narrow_accumulators():
    """Only the result is narrowed, with one row, which is a reduction, as with many."""

    def check(name, row, column, start, want, kind="add", extended=None):
        body, given, wanted = "", {}, {}
        maps = ", ".join(f"affine_map<(m, n, k) -> ({d})>" for d in ("m, k", "n, k", "m, n"))
        for n in 1, 4:
            a, b, c = np.tile(row, (n, 1)), np.tile(column, (n, 1)), np.full((n, n), start)
            given |= {f"a{n}": a, f"b{n}": b, f"start{n}": c}
            wanted[f"y{n}"] = np.full_like(c, want)
            x, t = "", tile(a)
            if extended:
                x, t = "wide_", tile(a.astype(extended))
                op = "arith.extf" if a.dtype.kind == "f" else "arith.extsi"
                body += "".join(f"%wide_{v}{n} = {op} %{v}{n} : {tile(a)} to {t}\n" for v in "ab")
            body += f"""%y{n} = vector.contract {{indexing_maps = [{maps}],
              iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<{kind}>}}
              %{x}a{n}, %{x}b{n}, %start{n} : {t}, {t} into {tile(c)}\n"""
        add(f"narrow_{name}", body, given, wanted)

    f16, f32, f64, i8, i32 = np.float16, np.float32, np.float64, np.int8, np.int32
    check("f32_into_f16", f32([2**20, 1]), f32([2**-20, 2]), f16(1), 4)
    check("f16_products", f16([512, 512]), f16([512, -512]), f16(1), 1)
    check("f64_into_f32", f64([2.0**200, 1]), f64([2.0**-200, 2]), f32(1), 4)
    check(
        "f64_by_extension", f32([2.0**100] * 2), f32([2.0**100, -(2.0**100)]), f32(0), 0, "add", f64
    )
    check("maximum", f32([2**20, 1]), f32([2**-18, 2]), f16(1), 4, "maximumf")
    check("integer_sum", i32([257, 3]), i32([2, 100]), i8(1), 815 % 256)
    check("integer_maximum", i32([257, 3]), i32([1, 2]), i8(5), 1, "maxsi")
    check("unsigned_maximum", i32([257, 3]), i32([1, 2]), i8(-1), 1, "maxui")
    check("integers_by_extension", i8([16, 3]), i8([16, 2]), i8(5), 0, "maxsi", i32)


def fused_outer_product():
    x = np.full(4, 1 + 2**-12, np.float32)
    body = "%y = vector.outerproduct %x, %x, %start : vector<4xf32>, vector<4xf32>"
    start, rest = (np.full((4, 4), n, np.float32) for n in (-1 - 2**-11, 2**-24))
    add("fused_outer_product", body, dict(x=x, start=start), dict(y=rest))


def affine_expressions():
    ceildiv = lambda x, y: -(-x // y)  # noqa: E731
    expressions = {
        "i + ((i floordiv 4) * 4 - 1)": lambda i, n: i + i // 4 * 4 - 1,
        "i + ((i floordiv n) * n - 1)": lambda i, n: i + i // n * n - 1,
        "i - -(-1 + 4 * (i floordiv 4))": lambda i, n: i + i // 4 * 4 - 1,
        "n + ((n floordiv 2) * 2 - 1) + i": lambda i, n: n + n // 2 * 2 - 1 + i,
        "i + ((i floordiv 4) * 16 - 4) floordiv 4": lambda i, n: i + i // 4 * 4 - 1,
        "(i + ((i floordiv 4) * 4 - 1)) mod 5": lambda i, n: (i + i // 4 * 4 - 1) % 5,
        "i - (i floordiv 4) * 4": lambda i, n: i % 4,
    }
    quotients = {
        "i ceildiv 10": lambda i, n: ceildiv(i, 10),
        "i ceildiv n": ceildiv,
        "i floordiv n": lambda i, n: i // n,
        "i mod n": lambda i, n: i % n,
    }
    small, extreme = [-9, -4, 0, 3, 13], [LEAST, LEAST + 1, -10, -1, 0, 1, 10, MOST]
    for name, forms, values in ("sums", expressions, small), ("quotients", quotients, extreme):
        given = {f"i{n}": i for n, i in enumerate(values)} | dict(n=3)
        body = "".join(f"%k{n} = arith.constant {i} : index\n" for n, i in enumerate(values))
        wanted = {}
        for e, (text, meaning) in enumerate(forms.items()):
            names = {f"%y{e}_{k}{n}": f"%{k}{n}" for k in "ik" for n in range(len(values))}
            for result, operand in names.items():
                body += f"{result} = affine.apply affine_map<(i)[n] -> ({text})>({operand})[%n]\n"
            body += indices(f"y{e}", names)
            wanted[f"y{e}"] = np.array([meaning(i, 3) for i in values] * 2)
        add(f"affine_{name}", body, given, wanted)

    x = distinct(16)
    body = f"""%read = affine.load %x_memory[%i + ((%i floordiv 4) * 4 - 1)] : memref<16xi32>
      %element = arith.index_cast %read : i32 to index
      %chosen = affine.if affine_set<(i) : (i + ((i floordiv 4) * 4 - 1) >= 8)>(%i) -> index {{
        affine.yield %c1 : index
      }} else {{
        affine.yield %c2 : index
      }}
      %first = affine.parallel (%j) = (%i + ((%i floordiv 4) * 4 - 1)) to (10)
          reduce ("addi") -> i64 {{
        %term = arith.index_cast %j : index to i64
        affine.yield %term : i64
      }}
      %start = arith.index_cast %first : i64 to index
      {indices("y", ["%element", "%chosen", "%start"])}"""
    add("affine_sums_in_ops", body, dict(x=x, i=6), dict(y=np.array([x[9], 1, 9])))

    # The parser subtracts one side of a constraint from the other. Each holds at 6, and not at 0.
    rest = "-((i floordiv 4) * 4 - 1)"
    constraints = [f"i >= {rest}", f"{rest} <= i", f"i > = {rest}", f"i - 9 == {rest}"]
    body, names = "", []
    for constraint, point in itertools.product(constraints, ["%i", "%zero"]):
        names.append(f"%holds{len(names)}")
        body += f"""{names[-1]} = affine.if affine_set<(i) : ({constraint})>({point}) -> index {{
          affine.yield %c1 : index
        }} else {{
          affine.yield %c0 : index
        }}\n"""
    wanted = np.array([1, 0] * len(constraints))
    add("affine_constraints", body + indices("y", names), dict(i=6, zero=0), dict(y=wanted))

    # The quotient hides a wrong sum at all but large values. %i and symbol(%i) are one variable.
    body = f"""%high = affine.apply
        affine_map<()[s] -> ((s + ((s floordiv 4) * 4 - 1)) floordiv 1048576)>()[%large]
      %read = affine.load %x_memory[symbol(%i) + ((%i floordiv 4) * 4 - 1)] : memref<16xi32>
      %element = arith.index_cast %read : i32 to index
      %other = affine.load %z_memory[symbol(%n), %i + ((%i floordiv %n) * %n - 1)]
        : memref<4x16xi32>
      %later = arith.index_cast %other : i32 to index
      {indices("y", ["%high", "%element", "%later"])}"""
    z = distinct(4, 16)
    given = dict(x=x, z=z, i=6, n=3, large=2000001)
    add("affine_hidden_sums", body, given, dict(y=np.array([3, x[9], z[3, 11]])))

    parts = [f"%parts#{n}" for n in range(3)]
    body = f"""%never = arith.cmpi eq, %n, %c0 : index
      %eleven = arith.constant 11 : index
      %safe = scf.if %never -> index {{
        %wild:2 = affine.delinearize_index %eleven into (%c0) : index, index
        scf.yield %wild#1 : index
      }} else {{
        scf.yield %eleven : index
      }}
      %parts:3 = affine.delinearize_index %i into (%n, 5) : index, index, index
      %bounded:2 = affine.delinearize_index %eleven into (4, %n) : index, index
      %back = affine.linearize_index [%parts#0, %parts#1, %parts#2] by (%n, 5) : index
      %low = affine.min affine_map<(i) -> (7, i, -i)>(%i)
      %high = affine.max affine_map<(i) -> (7, i, -i)>(%i)
      {indices("y", ["%safe", *parts, "%bounded#0", "%bounded#1", "%back", "%low", "%high"])}"""
    wanted = np.array([11, -2, 1, 3, 3, 2, -22, -22, 22])
    add("affine_indices", body, dict(i=-22, n=3), dict(y=wanted))


def affine_loops():
    x = distinct(6) - 3
    kinds = dict(addi=np.add, muli=np.multiply, andi=np.bitwise_and, ori=np.bitwise_or)
    identities = dict(addi=0, muli=1, andi=-1, ori=0)
    body, wanted = "", {}
    for name, end in dict(all="6", none="symbol(%zero)", one="2").items():
        names = [*kinds, "assign"] if name == "one" else list(kinds)
        types = ", ".join(["i32"] * len(names))
        body += f"""%{name}_sums:{len(names)} = affine.parallel (%i) = (1) to ({end}) step (2)
            reduce ({", ".join(f'"{kind}"' for kind in names)}) -> ({types}) {{
          %term = affine.load %x_memory[%i] : memref<6xi32>
          affine.yield {", ".join(["%term"] * len(names))} : {types}
        }}
        %{name} = vector.from_elements {", ".join(f"%{name}_sums#{n}" for n in range(len(names)))}
          : vector<{len(names)}xi32>\n"""
        terms = x[1 : dict(all=6, none=0, one=2)[name] : 2]
        sums = [functools.reduce(kinds[kind], terms, identities[kind]) for kind in kinds]
        wanted[name] = np.int32(sums + [x[1]] * (name == "one"))
    body += f"""%total = affine.for %i = max affine_map<()[s] -> (s, -3)>()[%zero]
          to min affine_map<()[s] -> (s + 9, 20)>()[%zero] step 4 iter_args(%sum = %c1) -> index {{
        %next = arith.addi %sum, %i : index
        affine.yield %next : index
      }}
      {indices("y", ["%total"])}"""
    add("affine_loops", body, dict(x=x, zero=0), wanted | dict(y=np.array([13])))

    body = ""
    for name, end in dict(one="1", two="symbol(%two)", none="symbol(%zero)").items():
        body += f"""%{name}_sum = affine.parallel (%i) = (0) to ({end}) reduce ("addf") -> f32 {{
          %term = affine.load %x_memory[%i] : memref<2xf32>
          affine.yield %term : f32
        }}\n"""
    body += """%sums = vector.from_elements %one_sum, %two_sum, %none_sum : vector<3xf32>
      %y = arith.bitcast %sums : vector<3xf32> to vector<3xi32>"""
    given = dict(x=np.float32([-0.0, -0.0]), two=2, zero=0)
    add("affine_sums_of_zeros", body, given, dict(y=np.float32([-0.0, -0.0, 0]).view(np.int32)))


def loops():
    """Each counts its trips and keeps its last variable, with bounds from memory or constant."""
    forms = [
        ("", "i8", 100, 127, 20),
        ("", "i8", -128, 127, 127),
        ("", "i32", 2**31 - 10, 2**31 - 1, 4),
        ("", "i32", 5, -(2**31), 1),
        ("unsigned", "i8", 120, 255, 50),
        ("unsigned", "i8", 3, 250, 200),
        ("unsigned", "i32", 2**31 - 2, 2**31 + 2, 1),
        ("unsigned", "i32", 2**32 - 1, 3, 1),
        ("unsigned", "index", 2**63 - 2, 2**63 + 5, 3),
        ("", "index", MOST - 5, MOST, 4),
    ]
    body, given, wanted = "", {}, []
    for n, ((sign, t, *bounds), is_constant) in enumerate(itertools.product(forms, (True, False))):
        bits = 64 if t == "index" else int(t[1:])

        def signed(x, bits=bits):
            return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

        for name, x in zip((f"low{n}", f"high{n}", f"step{n}"), map(signed, bounds), strict=True):
            if is_constant or (t, sign, name) == ("index", "", f"high{n}"):
                body += f"%{name} = arith.constant {x} : {t}\n"
            elif t == "index":
                given[name] = x
            else:
                given[f"{name}_wide"] = x
                body += f"%{name} = arith.index_cast %{name}_wide : index to {t}\n"
        own = (
            "arith.addi %i, %c0 : index" if t == "index" else f"arith.index_cast %i : {t} to index"
        )
        body += f"""%loop{n}:2 = scf.for {sign} %i = %low{n} to %high{n} step %step{n}
            iter_args(%trips = %c0, %last = %c0) -> (index, index) : {t} {{
          %more = arith.addi %trips, %c1 : index
          %own = {own}
          scf.yield %more, %own : index, index
        }}\n"""
        wanted += [len(range(*bounds)), signed([0, *range(*bounds)][-1])]
    body += indices("y", [f"%loop{n // 2}#{n % 2}" for n in range(len(wanted))])
    add("loops_to_the_limit", body, given, dict(y=np.array(wanted)))


def constants():
    numbers, halves, flags = (
        np.int32([2, -3, 5, 7]),
        np.float16([0.5, -2, 3, 8]),
        np.bool_([1, 0, 0, 1]),
    )
    blobs = dict(numbers=numbers, halves=halves, flags=flags, same=np.int32([9] * 4))
    resources = ", ".join(f'{n}: "0x08000000{x.tobytes().hex().upper()}"' for n, x in blobs.items())
    body = "".join(
        f"%{n}_tile = arith.constant dense_resource<{n}> : {tile(x)}\n" for n, x in blobs.items()
    )
    body += """%sum = arith.addi %numbers_tile, %same_tile : vector<4xi32>
      %chosen = arith.select %flags_tile, %numbers_tile, %same_tile : vector<4xi1>, vector<4xi32>
      %sparse = arith.constant sparse<[[0, 1], [1, 0]], [4, 6]> : vector<2x2xi32>
      %table = memref.get_global @table : memref<4xf16>
      %looked_up = vector.load %table[%c0] : memref<4xf16>, vector<4xf16>"""
    after = 'memref.global "private" constant @table : memref<4xf16> = dense_resource<halves>\n'
    after += f"{{-# dialect_resources: {{builtin: {{{resources}}}}} #-}}\n"
    wanted = dict(
        sum=numbers + 9,
        chosen=np.where(flags, numbers, 9),
        sparse=np.int32([[0, 4], [6, 0]]),
        halves_tile=halves,
        looked_up=halves,
    )
    add("constants", body, {}, wanted, after=after)


def all_cases(folder):
    for maker in (
        movement,
        rearrangements,
        negated_branch,
        carried_values,
        views,
        masks,
        narrow_accumulators,
        fused_outer_product,
        affine_expressions,
        affine_loops,
        loops,
        constants,
    ):
        maker()
    with np.errstate(all="ignore"):
        reductions(np.int32, INTEGER_KINDS, [-(2**31), -1, 0, 1, 6, 2**31 - 1])
        reductions(np.float32, FLOAT_KINDS, [0, -0.0, 1, -2, 3, 5, np.inf, -np.inf, np.nan])
    contractions(np.int8, np.int32, INTEGER_KINDS)
    contractions(np.float16, np.float32, FLOAT_KINDS)
    for name, text, arguments, results in CASES:
        source = folder / f"{name}.mlir"
        source.write_text(text)
        yield harness.Case(
            name, source, "edge", lambda _, a=arguments, r=results: (a, r), tolerance=0
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        harness.main(list(all_cases(pathlib.Path(scratch))))
