"""What the narrowest floats, tf32 and the scaling ops mean, and what they refuse."""

import unittest

import numpy as np
from formats import NAN, NUMBER, apfloat, decode, encode, every_code, loaded, stored
from workspace import WorkspaceTest

ODD = ["f4E2M1FN", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E8M0FNU"]
SCALE = "f8E8M0FNU"


def elementwise(count, inputs, output, body):
    """`body` makes %r of %a, %b and so on. In it, [T] is a tile of T."""

    def access(name, kind):
        element, size = ("i8", count // 2) if kind == "f4E2M1FN" else (kind, count)
        return (
            f"%{name}_in: memref<{size}x{element}>",
            f"%{name}_in[%c0]",
            f"memref<{size}x{element}>",
            f"vector<{size}x{element}>",
        )

    lines, arguments = [], []
    for name, kind in zip("abc", inputs, strict=False):
        argument, place, memref, held = access(name, kind)
        arguments.append(argument)
        lines.append(f"%{name}_held = vector.load {place} : {memref}, {held}")
        lines.append(f"%{name} = vector.bitcast %{name}_held : {held} to [{kind}]")
    argument, place, memref, held = access("r", output)
    lines += [body, f"%out = vector.bitcast %r : [{output}] to {held}"]
    lines.append(f"vector.store %out, {place} : {memref}, {held}")
    text = "\n".join(lines)
    for kind in {*inputs, output, *ODD, "tf32", "f32", "i1"}:
        text = text.replace(f"[{kind}]", f"vector<{count}x{kind}>")
    return f"""func.func @f({", ".join([*arguments, argument])}) {{
      %c0 = arith.constant 0 : index
      scf.forall (%i) in (1) {{
        {text}
      }}
      return
    }}"""


def rounded(values, kind):
    with np.errstate(over="ignore", invalid="ignore"):
        return decode(encode(values, kind), kind)


class Language(WorkspaceTest):
    def results(self, inputs, output, body):
        """The bits of %r on each of three targets, given each input's type and bits."""
        count = len(inputs[0][1])
        self.write("k.mlir", elementwise(count, [kind for kind, _ in inputs], output, body))
        arrays = {
            f"{n}_in": stored(bits, kind) for n, (kind, bits) in zip("abc", inputs, strict=False)
        }
        words = [
            *self.put(**arrays, r_in=stored(np.ones(count, np.uint64), output)),
            "--save",
            "r_in=r.npy",
        ]
        self.call("tilec", "k.mlir", "-t", "vulkan1.2", "-o", "k.spv")
        for command in [
            ["tilec-run", "k.json"],
            *(["tilec-sim", "k.mlir", "-t", t] for t in ("sm_90a", "gfx942")),
        ]:
            self.call(*command, *words)
            yield loaded(np.load(self.folder / "r.npy"), output)

    def assertRounds(self, inputs, output, body, exact):
        want, status = apfloat(np.asarray(exact, np.float64).view(np.uint64), "f64", output)
        for got in self.results(inputs, output, body):
            np.testing.assert_array_equal(got[status == NUMBER], want[status == NUMBER], body)
            self.assertTrue(np.isnan(decode(got[status == NAN], output)).all(), body)

    def pairs(self, first, second, count=4096):
        rng = np.random.default_rng(1)
        return [(kind, rng.choice(every_code(kind), count)) for kind in (first, second)]

    def test_arithmetic(self):
        for kind in ODD:
            inputs = self.pairs(kind, kind)
            x, y = (decode(bits, kind) for _, bits in inputs)
            with np.errstate(all="ignore"):
                wanted = dict(addf=x + y, mulf=x * y, divf=x / y)
            for name, exact in wanted.items():
                self.assertRounds(inputs, kind, f"%r = arith.{name} %a, %b : [{kind}]", exact)
            self.assertRounds(inputs, kind, f"%r = arith.negf %a : [{kind}]", -x)
            self.assertRounds(inputs, kind, f"%r = math.absf %a : [{kind}]", np.abs(x))

    def test_scaling_extf(self):
        for kind, result in [("f4E2M1FN", "f32"), ("f8E4M3FN", "bf16"), ("f8E5M2", "f16")]:
            inputs = self.pairs(kind, SCALE)
            x, scale = (decode(bits, one) for one, bits in inputs)
            with np.errstate(invalid="ignore"):
                exact = x * rounded(scale, result)
            body = f"%r = arith.scaling_extf %a, %b : [{kind}], [{SCALE}] to [{result}]"
            self.assertRounds(inputs, result, body, exact)

    def test_scaling_truncf(self):
        rng = np.random.default_rng(2)
        scales = np.float32(2 ** rng.uniform(-20, 20, 2048))
        x = np.float32(scales * rng.normal(0, 3, 2048))
        inputs = [("f32", values.view(np.uint32)) for values in (x, scales)]
        quotients = (x / rounded(scales, SCALE)).view(np.uint64)
        for kind, mode in [("f4E2M1FN", "to_nearest_even"), ("f8E4M3FN", "toward_zero")]:
            body = f"%r = arith.scaling_truncf %a, %b {mode} : [f32], [f32] to [{kind}]"
            for got in self.results(inputs, kind, body):
                np.testing.assert_array_equal(got, apfloat(quotients, "f64", kind, mode)[0])

    def test_what_apfloat_leaves_undefined(self):
        """Constants give what memory does."""
        numbers = np.float32([np.inf, -np.inf, -4, -0.0])
        inputs = [("f32", numbers.view(np.uint32))]
        constant = f'%k = arith.constant dense<"0x{numbers.tobytes().hex()}"> : [f32]\n'
        for kind, want in [("f4E2M1FN", [6, -6, -4, 0]), (SCALE, [np.nan, np.nan, 4, 2.0**-127])]:
            for operand in "%a", "%k":
                body = f"{constant}%r = arith.truncf {operand} : [f32] to [{kind}]"
                for got in self.results(inputs, kind, body):
                    np.testing.assert_array_equal(decode(got, kind), want)

    def test_tf32_may_be_moved_and_compared(self):
        x = np.float32(np.random.default_rng(3).normal(size=256))
        body = """%t = arith.truncf %a : [f32] to [tf32]
            %half = arith.constant dense<0.5> : [tf32]
            %less = arith.cmpf olt, %t, %half : [tf32]
            %most = scf.execute_region -> [tf32] {
              %chosen = arith.select %less, %half, %t : [i1], [tf32]
              scf.yield %chosen : [tf32]
            }
            %r = arith.extf %most : [tf32] to [f32]"""
        self.assertRounds(
            [("f32", x.view(np.uint32))], "f32", body, np.maximum(rounded(x, "tf32"), 0.5)
        )

    def test_refusals(self):
        to_tf32 = "%t = arith.truncf %a : [f32] to [tf32]\n"
        for inputs, body, message in [
            (
                ["f32"],
                to_tf32 + "%u = arith.addf %t, %t : [tf32]",
                "arith.addf is not supported for tf32",
            ),
            (["f32"], "%u = arith.constant 1.0 : f4E2M1FN", "not supported outside a vector"),
            (["f32"], f"%u = arith.constant -1.0 : {SCALE}", "has no negative numbers"),
            (["f32", "tf32"], "", "memory cannot hold tf32"),
            (
                ["f32", SCALE],
                "%m = vector.constant_mask [3] : [i1]\n"
                f"%u = vector.mask %m {{ vector.reduction <add>, %b : [{SCALE}] into {SCALE} }}"
                f" : [i1] -> {SCALE}",
                "may need a zero",
            ),
        ]:
            with self.subTest(message):
                self.write(
                    "k.mlir", elementwise(8, inputs, "f32", body + "\n%r = math.absf %a : [f32]")
                )
                said = self.call("tilec", "k.mlir", "-t", "sm_80", status=1).stderr
                self.assertRegex(said, rf"k.mlir:\d+:\d+: error: .*{message}")


if __name__ == "__main__":
    unittest.main()
