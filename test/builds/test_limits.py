"""Past each limit of docs/tilec.md, the refusal comes within 2 s and 1 GiB."""

import unittest

from generated import TILE, chain, cost_of, kernel
from workspace import WorkspaceTest


def helper(name, *callees):
    calls = [
        f"%v{n + 1} = func.call @{callee}(%v{n}) : ({TILE}) -> {TILE}"
        for n, callee in enumerate(callees)
    ]
    end = f"%last = arith.mulf %v{len(calls)}, %v0 : {TILE}\nreturn %last : {TILE}"
    return "\n".join([f"func.func private @{name}(%v0: {TILE}) -> {TILE} {{", *calls, end, "}\n"])


CALLER = kernel(f"%last = func.call @f0(%v0) : ({TILE}) -> {TILE}")


class LimitsTest(WorkspaceTest):
    def refuse(self, source, reason, *flags):
        path = (
            source
            if source.startswith("/") and "\n" not in source
            else self.write("k.mlir", source)
        )
        cost = cost_of(path, "-t", "sm_80", *flags)
        self.assertRegex(cost.message[:500], f"error: .*{reason}")
        self.assertEqual(cost.status, 1)
        self.assertLess(len(cost.message), 20_000)
        self.assertLess(cost.seconds, 2)
        self.assertLess(cost.mebibytes, 1024)

    def test_source_size(self):
        self.refuse("// A comment.\n" * 700_000, "larger than 8 MiB")
        self.refuse("/dev/zero", "not text")

    def test_nesting(self):
        self.refuse("module {\n" * 100_000, "nest more than 256 deep")
        self.refuse("#a = " + "[" * 100_000, "nest more than 256 deep")
        self.refuse("// c\r#a = " + "[" * 100_000 + "\n", "nest more than 256 deep")
        self.refuse("#a = affine_map<(d) -> (" + "-" * 4_000_000, "more than 10000 parts")
        self.refuse(kernel("%v = affine.load %x[" + "-" * 4_000_000), "more than 10000 parts")
        self.refuse("${" + "(" * 100_000 + "}", "nests more than 100 deep")

    def test_template_expansion(self):
        self.refuse("${A:=" + "x" * 100_000 + "}" + "${A}" * 100_000, "to more than 8 MiB")

    def test_aliases_that_double(self):
        types = "".join(f"!t{n + 1} = tuple<!t{n}, !t{n}>\n" for n in range(60))
        self.refuse(
            f"!t0 = f32\n{types}func.func @k(%x: !t60) {{ return }}", "stands for more than 8 MiB"
        )

    def test_ops(self):
        self.refuse(kernel("gpu.barrier\n" * 650_000), "more than 100000 ops")
        self.refuse("module {}\n" * 800_000, "more than 100000 ops")
        self.refuse(chain(99_000), "the limit is 50000")
        self.refuse("".join(chain(10_000, f"k{n}") for n in range(6)), "the limit is 50000")

    def test_tile_size(self):
        self.refuse(chain(1, tile="vector<262145xf32>"), "262144")
        self.refuse(chain(1, tile="vector<4611686018427387904xf32>"), "262144")

    def test_unrolled_code(self):
        self.refuse(chain(49_000, tile="vector<262144xf32>"), "500000")
        sines = "".join(f"%v{n + 1} = math.sin %v{n} : {TILE}\n" for n in range(5000))
        self.refuse(kernel(f"{sines}%last = arith.negf %v5000 : {TILE}"), "500000")

    def test_a_result_that_no_op_has(self):
        self.refuse(kernel(f"%last = arith.negf %v#2000000000 : {TILE}"), "this many results")
        uses = "".join(f"%v{n + 1} = arith.negf %u{n}#1000000 : {TILE}\n" for n in range(600))
        self.refuse(kernel(uses), "this many results")

    def test_a_long_number(self):
        self.refuse(kernel(f"%c = arith.constant {'9' * 20_000} : i32"), "longer than 1100")

    def test_what_only_looks_like_an_excess(self):
        dotted = chain(34_000, tile="vector<1xf32>").replace("%v", "%v.")
        flat = "#s = affine_set<(d) : (" + ", ".join(["d <= 1"] * 300) + ")>\n" + chain(1)
        for text in dotted, flat:
            self.call("tilec", self.write("k.mlir", text), "-t", "sm_80", "--stop-after=cse")

    def test_helpers_that_double(self):
        helpers = "".join(helper(f"f{n}", f"f{n + 1}", f"f{n + 1}") for n in range(60))
        self.refuse(helpers + helper("f60") + CALLER, "more than 50000 ops")

    def test_a_long_chain_of_helpers(self):
        helpers = "".join(helper(f"f{n}", f"f{n + 1}") for n in range(5000))
        self.refuse(helpers + helper("f5000") + CALLER, "calls nest more than 256 deep")

    def test_recursion(self):
        self.refuse(helper("f0", "f1") + helper("f1", "f0") + CALLER, "calls itself")


if __name__ == "__main__":
    unittest.main()
