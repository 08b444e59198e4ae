"""Random signatures, each with a kernel that writes down what it was given."""

import dataclasses

import numpy as np

BITS = dict(i1=1, i8=8, i16=16, i32=32, i64=64, index=64, f16=16, bf16=16, f32=32, f64=64)
BITS |= dict(f8E5M2=8, f8E4M3FN=8)
# 1.5 in each kind of float.
FLOATS = dict(
    f8E5M2=0x3E, f8E4M3FN=0x3C, f16=0x3E00, bf16=0x3FC0, f32=0x3FC << 20, f64=0x3FF8 << 48
)
POOL = 256


@dataclasses.dataclass
class Scalar:
    name: str
    origin: str
    type: str
    witness: int  # Its bits.

    @staticmethod
    def make(rng, name, origin):
        kind = str(rng.choice(list(BITS)))
        sign, bits = int(rng.integers(2)), int(rng.integers(2 ** BITS[kind], dtype=np.uint64))
        return Scalar(
            name, origin, kind, FLOATS[kind] | sign << BITS[kind] - 1 if kind in FLOATS else bits
        )

    def observe(self):
        """Lines that make %NAME.seen, an i64."""
        x, width = f"%{self.name}", BITS[self.type]
        if self.type == "index":
            return [f"{x}.seen = arith.index_cast {x} : index to i64"]
        lines = [f"{x}.bits = arith.bitcast {x} : {self.type} to i{width}"]
        widen = "arith.bitcast" if width == 64 else "arith.extui"
        return [*lines, f"{x}.seen = {widen} {x}.bits : i{width} to i64"]

    def text(self):
        width = BITS[self.type]
        if self.type in FLOATS:
            return "-1.5" if self.witness >> width - 1 else "1.5"
        return str(self.witness - (self.witness >> 63 << 64))

    def c(self, _):
        if self.type in ("f32", "f64"):
            return self.text()
        kind = (
            "bool" if self.type == "i1" else f"{'u' * (self.type in FLOATS)}int{BITS[self.type]}_t"
        )
        return f"({kind}){self.witness:#x}u"


@dataclasses.dataclass
class Memref:
    """A view of the i32 numbers from 0 on, so that its last element says where that lies."""

    name: str
    origin: str
    type: str
    offset: int
    sizes: list
    strides: list

    @staticmethod
    def make(rng, name, origin):
        def some(numbers, separator):
            return separator.join("?" if rng.integers(3) else str(n) for n in numbers)

        sizes = rng.integers(2, 5, rng.integers(4)).tolist()
        offset, layout = 0, ""
        strides = [int(np.prod(sizes[dim + 1 :])) for dim in range(len(sizes))]
        if rng.integers(2):
            offset, strides = int(rng.integers(9)), rng.integers(1, 20, len(sizes)).tolist()
            layout = f", strided<[{some(strides, ', ')}], offset: {some([offset], '')}>"
        kind = f"memref<{some(sizes, 'x')}{'x' * bool(sizes)}i32{layout}>"
        return Memref(name, origin, kind, offset, sizes, strides)

    @property
    def witness(self):
        return self.offset + sum((n - 1) * s for n, s in zip(self.sizes, self.strides, strict=True))

    def observe(self):
        x, lines = f"%{self.name}", []
        for dim in range(len(self.sizes)):
            lines += [
                f"{x}.size{dim} = memref.dim {x}, %c{dim} : {self.type}",
                f"{x}.last{dim} = arith.subi {x}.size{dim}, %c1 : index",
            ]
        last = ", ".join(f"{x}.last{dim}" for dim in range(len(self.sizes)))
        lines.append(f"{x}.element = memref.load {x}[{last}] : {self.type}")
        return [*lines, f"{x}.seen = arith.extui {x}.element : i32 to i64"]

    def text(self):
        sizes, strides = ("x".join(map(str, x)) for x in (self.sizes, self.strides))
        return f"pool.npy:{self.offset}:{sizes}:{strides}"

    def c(self, lines):
        extents = "".join(
            f"{{{', '.join(map(str, x))}}}, " for x in (self.sizes, self.strides) if x
        )
        lines.append(
            f"kernels_i32_{len(self.sizes)}d {self.name} = {{pool, {extents}{self.offset}}};"
        )
        return self.name


@dataclasses.dataclass
class Signature:
    name: str
    arguments: list  # In the order of the ABI. `out` follows the source's own.

    @staticmethod
    def make(rng, name, count):
        origins = sorted(rng.choice(3, count, p=[0.25, 0.5, 0.25]))
        return Signature(
            name,
            [
                (Scalar if rng.integers(3) else Memref).make(rng, f"{name}_{number}", origin)
                for number, origin in enumerate(np.take(["state", "source", "hidden"], origins))
            ],
        )

    def of(self, *origins):
        return [x for x in self.arguments if x.origin in origins]

    def source(self):
        out = f"memref<{len(self.arguments)}xi64>"
        own = [f"%{x.name}: {x.type}" for x in self.of("source")] + [f"%out: {out}"]
        lines, body = [], [f"%c{n} = arith.constant {n} : index" for n in range(64)]
        for x in self.of("state", "hidden"):
            mark = f'tile.{x.origin} = "{x.name}"'
            lines.append(f"func.func private @{x.name}() -> {x.type} attributes {{{mark}}}")
            body.append(f"%{x.name} = func.call @{x.name}() : () -> {x.type}")
        for number, x in enumerate(self.arguments):
            body += [*x.observe(), f"memref.store %{x.name}.seen, %out[%c{number}] : {out}"]
        lines += [f"func.func @{self.name}({', '.join(own)}) {{", "scf.forall (%only) in (1) {"]
        return "\n".join([*lines, *body, "}", "return", "}", ""])
