"""Products whose operands are stored in any type and order, and converted on their way."""

import dataclasses
from collections.abc import Callable

import numpy as np
from formats import decode, encode, stored, width


@dataclasses.dataclass
class Operand:
    """`lines` make the tile %X of the type OPERAND, from the tile %X_read of the type READ."""

    storage: str
    result: str
    draw: (
        Callable  # Given a generator and a shape: what memory holds, and the values it stands for.
    )
    lines: str = "%X = vector.bitcast %X_read : READ to OPERAND"
    each: int = 1  # The elements in one of `storage`.
    scale: str | None = None
    stretch: int = 32


def whole(kind):
    """Whole numbers, of which every sum is exact."""

    def draw(rng, shape):
        if kind == "i8":
            values = rng.integers(-128, 128, shape)
            return values.astype(np.int8), values
        values = rng.integers(-4, 5, shape) + 0.0
        return stored(encode(values, kind), kind), values

    return Operand("i8", kind, draw, each=2) if kind == "f4E2M1FN" else Operand(kind, kind, draw)


def doubles():
    """Whole numbers whose products need more than f32's digits."""

    def draw(rng, shape):
        values = rng.integers(-(2**20), 2**20, shape).astype(np.float64)
        return values, values

    return Operand("f64", "f64", draw)


def tf32(is_small):
    """Numbers that round to whole ones, ties among them, where cutting their digits would not. One
    operand must be small, so that every sum is exact."""

    def draw(rng, shape):
        if is_small:
            exact = 1 + rng.choice([-1, 0, 1, 2], shape) * 2.0**-12
        else:
            exact = rng.integers(4096, 8192, shape) / 4
        exact *= rng.choice([-1, 1], shape)
        return exact.astype(np.float32), decode(encode(exact, "tf32"), "tf32")

    return Operand("f32", "tf32", draw, "%X = arith.truncf %X_read : READ to OPERAND")


def extended(kind, result):
    lines = f"""%X_narrow = vector.bitcast %X_read : READ to vector<SHAPEx{kind}>
        %X = arith.extf %X_narrow : vector<SHAPEx{kind}> to OPERAND"""
    return dataclasses.replace(whole(kind), result=result, lines=lines)


def integers(bits, result, is_signed, word="i8", zero=0):
    """Several to a word, less a zero point."""

    def draw(rng, shape):
        codes = rng.integers(0, 1 << bits, shape)
        values = codes - (codes >> bits - 1 << bits) * is_signed - zero
        return stored(codes.astype(np.uint64), f"si{bits}").view(f"i{int(word[1:]) // 8}"), values

    narrow, wide = f"vector<SHAPExi{bits}>", "vector<SHAPExi16>"
    lines = f"%X_narrow = vector.bitcast %X_read : READ to {narrow}\n"
    if zero:
        lines += f"""%X_wide = arith.extui %X_narrow : {narrow} to {wide}
            %X_zero = arith.constant dense<{zero}> : {wide}
            %X_level = arith.subi %X_wide, %X_zero : {wide}
            %X = arith.sitofp %X_level : {wide} to OPERAND"""
    else:
        lines += f"%X = arith.{'si' if is_signed else 'ui'}tofp %X_narrow : {narrow} to OPERAND"
    return Operand(word, result, draw, lines, each=int(word[1:]) // bits)


def scaled(kind, result="f32", scale="f8E8M0FNU", stretch=32):
    lines = f"""%X_narrow = vector.bitcast %X_read : READ to vector<SHAPEx{kind}>
        %X = arith.scaling_extf %X_narrow, %X_scales
            : vector<SHAPEx{kind}>, vector<SHAPEx{scale}> to OPERAND"""

    return dataclasses.replace(
        whole(kind), result=result, lines=lines, scale=scale, stretch=stretch
    )


def zero_of(kind):
    return "0" if kind.startswith("i") else "0.0"


def read(name, operand, index, size, depth, is_turned):
    """A turned operand has k down its columns. Its words run along the other dimension."""
    sizes = [depth, size] if is_turned else [size, depth]
    place = ["%k", index] if is_turned else [index, "%k"]
    shape = f"{sizes[0]}x{sizes[1]}"
    held = f"vector<{sizes[0]}x{sizes[1] // operand.each}x{operand.storage}>"
    text = f"""%X_pad = arith.constant {zero_of(operand.storage)} : {operand.storage}
        %X_each = arith.constant {operand.each} : index
        %X_word = arith.divui {place[1]}, %X_each : index
        %X_read = vector.transfer_read %X_in[{place[0]}, %X_word], %X_pad
            : memref<?x?x{operand.storage}>, {held}
        """
    if kind := operand.scale:
        groups, stretch = depth // operand.stretch, operand.stretch
        group = ", ".join(place).replace("%k", "%X_group")
        few = f"{groups}x{size}" if is_turned else f"{size}x{groups}"
        one, many = (f"{groups}x{n}x{size}" if is_turned else f"{few}x{n}" for n in (1, stretch))
        text += f"""%X_one = arith.constant 1.0 : {kind}
            %X_stretch = arith.constant {stretch} : index
            %X_group = arith.divui %k, %X_stretch : index
            %X_few = vector.transfer_read %X_by[{group}], %X_one
                : memref<?x?x{kind}>, vector<{few}x{kind}>
            %X_apart = vector.shape_cast %X_few : vector<{few}x{kind}> to vector<{one}x{kind}>
            %X_many = vector.broadcast %X_apart : vector<{one}x{kind}> to vector<{many}x{kind}>
            %X_scales = vector.shape_cast %X_many : vector<{many}x{kind}> to vector<SHAPEx{kind}>
            """
    text = (text + operand.lines).replace("READ", held).replace("%X", f"%{name}")
    result = f"vector<{shape}x{operand.result}>"
    return text.replace("OPERAND", result).replace("SHAPE", shape), result


@dataclasses.dataclass
class Product:
    """c = a x b. `order` has, for each operand, "k" if k is its last dimension."""

    left: Operand
    right: Operand
    tile: tuple[int, int, int] = (64, 64, 64)
    order: str = "kk"
    align: int = 16
    hints: str = ""
    exponents: tuple = ((-2, 3), (-2, 3))  # The ranges of each operand's scales.

    @property
    def sums(self):
        return dict(i8="i32", f64="f64").get(self.left.result, "f32")

    def source(self):
        (m, n, k), (turned_a, turned_b) = self.tile, (side != "k" for side in self.order)
        read_a, type_a = read("a", self.left, "%i", m, k, turned_a)
        read_b, type_b = read("b", self.right, "%j", n, k, turned_b)
        dims = ["k, m" if turned_a else "m, k", "k, n" if turned_b else "n, k", "m, n"]
        maps = ", ".join(f"affine_map<(m, n, k) -> ({one})>" for one in dims)
        acc, arguments = f"vector<{m}x{n}x{self.sums}>", ""
        for name, operand in dict(a=self.left, b=self.right).items():
            align = f"{{tile.align = {self.align}}}" if self.align else ""
            arguments += f"%{name}_in: memref<?x?x{operand.storage}> {align}, "
            arguments += f"%{name}_by: memref<?x?x{operand.scale}>, " if operand.scale else ""
        return f"""func.func @product({arguments}%c: memref<?x?x{self.sums}> {{tile.align = 16}},
                                      %depth: index) attributes {{{self.hints}}} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %step = arith.constant {k} : index
          %zero = arith.constant dense<{zero_of(self.sums)}> : {acc}
          %m = memref.dim %c, %c0 : memref<?x?x{self.sums}>
          %n = memref.dim %c, %c1 : memref<?x?x{self.sums}>
          scf.forall (%i, %j) = (0, 0) to (%m, %n) step ({m}, {n}) {{
            %sum = scf.for %k = %c0 to %depth step %step iter_args(%acc = %zero) -> {acc} {{
              {read_a}
              {read_b}
              %next = vector.contract {{indexing_maps = [{maps}],
                  iterator_types = ["parallel", "parallel", "reduction"]}} %a, %b, %acc
                  : {type_a}, {type_b} into {acc}
              scf.yield %next : {acc}
            }}
            vector.transfer_write %sum, %c[%i, %j] : {acc}, memref<?x?x{self.sums}>
          }}
          return
        }}"""

    def make(self, rng):
        """Two tiles each way and up to six along k. The last is ragged where it can be."""
        m, n, k = (
            max(32, (tiles * size - 1) // 32 * 32)
            for tiles, size in zip((2, 2, 6), self.tile, strict=True)
        )
        arguments, matrices = {}, []
        sides = zip("ab", (self.left, self.right), (m, n), self.order, self.exponents, strict=True)
        for name, operand, size, side, exponents in sides:
            arguments[f"{name}_in"], values = operand.draw(
                rng, (size, k) if side == "k" else (k, size)
            )
            values = values if side == "k" else values.T
            if operand.scale:
                scales = 2.0 ** rng.integers(*exponents, (size, -(-k // operand.stretch)))
                if operand.scale != "f8E8M0FNU" and width(operand.scale) == 8:
                    scales *= rng.choice([1, 1.5, -1], scales.shape)
                codes = encode(scales if side == "k" else scales.T, operand.scale)
                arguments[f"{name}_by"] = stored(codes.copy(), operand.scale)
                values = values * scales.repeat(operand.stretch, 1)[:, :k]
                values = decode(encode(values, operand.result), operand.result)
            matrices.append(values)
        sums = np.full((m, n), 77, dict(i32=np.int32, f32=np.float32, f64=np.float64)[self.sums])
        return dict(**arguments, c=sums, depth=k), dict(c=matrices[0] @ matrices[1].T)
