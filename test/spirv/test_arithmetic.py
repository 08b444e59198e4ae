"""Every arith op on every pair of edge values. Usage: test_arithmetic.py vulkan1.2|opencl

The ops' meanings are those of test/language. Here the operands are scalars, and have more edges.
"""

import hashlib
import itertools
import json
import re
import sys
import unittest

import elementwise
import harness
import numpy as np
import scalars as s
from elementwise import Op, cast
from scalars import F16, F32, F64, I1, I32, INDEX
from workspace import WorkspaceTest

TARGET = sys.argv.pop(1)
FLOATS = [F16, F32, F64]
INTEGERS = [I1, s.I8, s.I16, I32, s.I64, INDEX]


def from_i64(name, t):
    """Text that makes %name of this type from the bits in %name.bits."""
    op = "bitcast" if t.bits == 64 else "trunci"
    last = "index_cast" if t is INDEX else "bitcast"
    return f"""%{name}.int = arith.{op} %{name}.bits : i64 to i{t.bits}
        %{name} = arith.{last} %{name}.int : i{t.bits} to {t.name}"""


def to_i64(name, t):
    first = "index_cast" if t is INDEX else "bitcast"
    op = "bitcast" if t.bits == 64 else "extui"
    return f"""%{name}.int = arith.{first} %{name} : {t.name} to i{t.bits}
        %{name}.bits = arith.{op} %{name}.int : i{t.bits} to i64"""


def text_of(op):
    """It makes %r from %x and %y."""
    words = {"0": "%x", "1": "%y", "r": "%r", "T": op.types[0].name, "R": op.result.name}
    return re.sub(r"\$(.)", lambda word: words[word[1]], op.text)


def arith_ops(ops):
    return [op for op in ops if "= arith." in op.text and len(op.types) <= 2]


def integer_ops(t):
    for op in arith_ops(elementwise.integer_ops(t)):
        if not (t is INDEX and "addui_extended" in op.text):
            yield op
    for other in INTEGERS:
        if (t is INDEX) != (other is INDEX):
            yield from [
                cast("index_cast $0", t, other),
                cast("index_castui $0", t, other, t.encode),
            ]
        elif other.bits > t.bits:
            yield from [cast("extsi $0", t, other), cast("extui $0", t, other, t.encode)]
        elif other.bits < t.bits:
            yield cast("trunci $0", t, other)
    for other in FLOATS if t is not INDEX else ():
        yield from [cast("sitofp $0", t, other), cast("uitofp $0", t, other, t.encode)]


def float_ops(t):
    yield from arith_ops(elementwise.float_ops(t))
    unfused = "$r_product = arith.mulf $0, $0 : $T\n$r = arith.subf $r_product, $1 : $T"
    yield Op(unfused, [t, t], t, lambda x, y: t.fit(x * x) - y)
    for other in FLOATS:
        if other is not t:
            yield cast("extf $0" if other.bits > t.bits else "truncf $0", t, other)
    for other in INTEGERS:
        if other is not INDEX:
            yield cast("fptosi $0", t, other, elementwise.to_integer(other.least, -other.least))
            yield cast("fptoui $0", t, other, elementwise.to_integer(0, -2 * other.least))


def integer_edges(t):
    # The last two lie just past halfway between two f32.
    values = [2, 7, t.bits - 1, t.bits, 2**24 + 3, 2**60 + 2**36 + 1]
    return sorted({t.fit(sign * x) for x in [*t.edges, *values] for sign in (1, -1)})


def float_edges(t):
    near_one = t.fit(1 + 3 * 2.0 ** -((t.digits - 1) // 2 + 1))  # Its square is not exact.
    values = [near_one, near_one * near_one, 128.5, 255.5, 32768, 2.0**31, 2.0**63, 2.0**64]
    values += [1 + 2.0**-11 + 2.0**-40, 2.0**t.least_exponent]
    bits = {t.encode(sign * x) for x in [*t.edges, *values] for sign in (1, -1)}
    return [t.decode(one) for one in sorted(bits)]


class ArithmeticTest(WorkspaceTest):
    def compile(self, text):
        self.write("k.mlir", text)
        self.call("tilec", "k.mlir", "-t", TARGET)
        environment = "spv1.0" if TARGET == "opencl" else TARGET
        self.call("spirv-val", "--target-env", environment, "k.spv")
        return self.call("spirv-dis", "k.spv").stdout

    def launch(self, **arrays):
        self.call("tilec-run", "k.json", *self.put(**arrays), "--save=out=saved.npy")
        return np.load(self.folder / "saved.npy")

    def kernelOf(self, t, ops):
        """An iteration takes one pair, as bits, and writes a row with each op's result."""
        body = ""
        for number, op in enumerate(ops):
            body += f"""{text_of(op)}
                {to_i64("r", op.result)}
                %r.at = arith.constant {number} : index
                memref.store %r.bits, %out[%i, %r.at] : memref<?x?xi64>
                """.replace("%r", f"%r{number}")
        return f"""func.func @k(%xs: memref<?xi64>, %ys: memref<?xi64>, %out: memref<?x?xi64>) {{
          %c0 = arith.constant 0 : index
          %n = memref.dim %xs, %c0 : memref<?xi64>
          scf.forall (%i) in (%n) {{
            %x.bits = memref.load %xs[%i] : memref<?xi64>
            %y.bits = memref.load %ys[%i] : memref<?xi64>
            {from_i64("x", t)}
            {from_i64("y", t)}
            {body}
          }}
          return
        }}"""

    def check(self, t, ops, edges):
        pairs = list(itertools.product(edges, repeat=2))
        self.compile(self.kernelOf(t, ops))
        xs, ys = np.array([list(map(t.encode, pair)) for pair in pairs], np.uint64).T.copy()
        out = self.launch(xs=xs, ys=ys, out=np.zeros((len(pairs), len(ops)), np.uint64))
        wrong = {}
        for pair, row in zip(pairs, out.tolist(), strict=True):
            for op, bits in zip(ops, row, strict=True):
                if not op.accepts(pair[: len(op.types)], bits):
                    wrong.setdefault(text_of(op), f"of {pair} gives {op.result.decode(bits)}")
        self.assertFalse(wrong, "".join(f"\n{text} {what}" for text, what in wrong.items()))

    def test_integers(self):
        for t in INTEGERS:
            with self.subTest(t.name):
                self.check(t, list(integer_ops(t)), integer_edges(t))

    def test_floats(self):
        for t in FLOATS:
            with self.subTest(t.name):
                self.check(t, list(float_ops(t)), float_edges(t))

    def test_no_instruction_can_get_an_operand_that_it_is_undefined_for(self):
        """These drivers forgive most of them, so the module must show what guards each."""
        for op, instruction, guard in [
            ("divsi %x, %y : i32", "OpSDiv", "OpSelect"),
            ("divui %x, %y : i32", "OpUDiv", "OpSelect"),
            ("remsi %x, %y : i32", "OpUMod", "OpSelect"),
            ("remui %x, %y : i32", "OpUMod", "OpSelect"),
            ("shli %x, %y : i32", "OpShiftLeftLogical", "OpBitwiseAnd"),
            ("shrsi %x, %y : i32", "OpShiftRightArithmetic", "OpBitwiseAnd"),
            ("shrui %x, %y : i32", "OpShiftRightLogical", "OpBitwiseAnd"),
            ("fptosi %x : f32 to i32", "OpConvertFToS", "OpSelect"),
            ("fptoui %x : f32 to i32", "OpConvertFToU", "OpSelect"),
        ]:
            with self.subTest(op):
                t = F32 if "f32" in op else I32
                module = self.compile(self.kernelOf(t, [Op(f"%r = arith.{op}", [t], I32, None)]))
                operands = re.findall(rf"{instruction} %uint .*(%\d+)\n", module)
                self.assertTrue(operands)
                for operand in operands:
                    self.assertIn(f" {operand} = {guard} ", module)

    def test_nothing_may_be_fused(self):
        module = self.compile(self.kernelOf(F32, list(float_ops(F32))))
        if TARGET == "opencl":
            return self.assertIn("ContractionOff", module)
        results = re.findall(r"(%\d+) = OpF(?:Add|Sub|Mul|Div)", module)
        self.assertLess(set(results), set(re.findall(r"(%\d+) NoContraction", module)))

    @unittest.skipIf(TARGET == "opencl", "ContractionOff holds for a whole kernel")
    def test_only_what_has_contract_may_be_fused(self):
        flag = "fastmath<contract>"
        pair = "%r.p = arith.mulf %x, %y {} : f32\n%r = arith.{} %r.p, %y {} : f32"
        for text, free in [
            (pair.format(flag, "addf", flag), ["OpFMul", "OpFAdd"]),
            (pair.format(flag, "subf", flag), ["OpFMul", "OpFSub"]),
            (pair.format(flag, "addf", ""), []),
            (pair.format("", "addf", flag), []),
            (f"%r = math.fma %x, %y, %y {flag} : f32", ["OpFMul", "OpFAdd"]),
            ("%r = math.fma %x, %y, %y : f32", []),
        ]:
            with self.subTest(text):
                module = self.compile(self.kernelOf(F32, [Op(text, [F32], F32, None)]))
                ops = re.findall(r"(%\d+) = (OpFAdd|OpFSub|OpFMul|OpExtInst.* Fma)", module)
                # A thread takes several iterations of the grid, and has the ops of each.
                self.assertTrue(ops)
                unmarked = [op for n, op in ops if f"{n} NoContraction" not in module]
                self.assertEqual(unmarked, free * (len(ops) // 2))
                self.assertEqual(" Fma " in module, "fma" in text and not free)

    def flushSubnormals(self, module):
        """Makes the module's f32 additions and products flush their operands and their results."""
        numbers = itertools.count()

        def flushed(value, name=None):
            own = f"%flush{next(numbers)}"
            name = name or own
            return (
                name,
                f"""{own}_bits = OpBitcast %uint {value}
                {own}_exponent = OpBitwiseAnd %uint {own}_bits %exponent
                {own}_is_tiny = OpIEqual %bool {own}_exponent %none
                {name} = OpSelect %float {own}_is_tiny %zero {value}\n""",
            )

        def rewrite(match):
            (x, first), (y, second) = flushed(match[3]), flushed(match[4])
            exact = f"{match[1]}_exact"
            return (
                f"{first}{second}{exact} = {match[2]} %float {x} {y}\n{flushed(exact, match[1])[1]}"
            )

        constants = """%exponent = OpConstant %uint 0x7F800000
            %none = OpConstant %uint 0
            %zero = OpConstant %float 0\n"""
        module = re.sub(r"(%\d+) = (OpF(?:Add|Mul)) %float (\S+) (\S+)\n", rewrite, module)
        self.write("k.spvasm", re.sub(r"(?=%k = OpFunction )", constants, module))
        self.call(
            "spirv-as",
            "--target-env",
            "spv1.0" if TARGET == "opencl" else TARGET,
            "k.spvasm",
            "-o",
            "k.spv",
        )
        metadata = json.loads((self.folder / "k.json").read_text())
        metadata["object_sha256"] = hashlib.sha256((self.folder / "k.spv").read_bytes()).hexdigest()
        self.write("k.json", json.dumps(metadata))

    def test_an_atomic_sum_keeps_subnormals_on_a_device_that_flushes_them(self):
        rng = np.random.default_rng(0)
        exponents = rng.choice([0, 0, 1, 2, 23, 24, 25, 63, 64, 65, 127, 254], (2, 3000))
        bits = rng.integers(0, 2, exponents.shape) << 31 | exponents << 23
        bits |= rng.integers(0, 1 << 23, exponents.shape) >> rng.integers(0, 24, exponents.shape)
        x, y = bits.astype(np.uint32).view(np.float32)
        for attributes, is_exact in [("", True), ('attributes {tile.subnormals = "flush"}', False)]:
            module = self.compile(f"""
                func.func @k(%x: memref<3000xf32>, %out: memref<3000xf32>) {attributes} {{
                  scf.forall (%i) in (3000) {{
                    %term = memref.load %x[%i] : memref<3000xf32>
                    %old = memref.atomic_rmw addf %term, %out[%i] : (f32, memref<3000xf32>) -> f32
                  }}
                  return
                }}""")
            self.flushSubnormals(module)
            self.assertEqual(self.launch(x=x, out=y).tobytes() == (x + y).tobytes(), is_exact)


if __name__ == "__main__":
    harness.skip_without_opencl([TARGET])
    np.seterr(all="ignore")
    unittest.main()
