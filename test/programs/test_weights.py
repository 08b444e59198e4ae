"""Large programs and large weights: as text, as bytecode and through a pipe."""

import multiprocessing
import sys
import unittest

import numpy as np
from test_fusion import layers
from workspace import ROOT, WorkspaceTest

sys.path.insert(0, str(ROOT / "test" / "builds"))
from generated import cost_of


def weighted(weights):
    spelt = f"tensor<{weights.size}xi8>"
    return f"""func.func @f(%x: {spelt}) -> {spelt} {{
  %w = arith.constant dense_resource<w> : {spelt}
  %y = arith.addi %x, %w : ${{T:={spelt}}}
  return %y : {spelt}
}}

{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{weights.tobytes().hex()}" }} }} #-}}
"""


def elementwise(count):
    lines = [f"%v{n + 1} = math.sin %v{n} : tensor<?xf32>" for n in range(count)]
    body = "\n".join(lines)
    return (
        f"func.func @f(%v0: tensor<?xf32>) -> tensor<?xf32> {{\n"
        f"{body}\nreturn %v{count} : tensor<?xf32>\n}}\n"
    )


def own_cost_of(*arguments):
    """A process's peak memory starts at its parent's, so a new and small one is the parent."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(cost_of, arguments)


class WeightsTest(WorkspaceTest):
    def test_weights_are_held_a_few_times_at_most(self):
        weights = np.random.default_rng(0).integers(-128, 128, 64 << 20, np.int8)
        small = own_cost_of(self.write("small.mlir", weighted(weights[:64])), "-t", "sm_80")
        text = weighted(weights).replace("${T:=", "").replace("xi8>}", "xi8>")
        self.call("mlir-opt-22", self.write("k.mlir", text), "--emit-bytecode", "-o", "k.mlirbc")
        # The source, the file that is written, and for text what its digits stand for.
        for name, copies in {"k.mlirbc": 2, "k.mlir": 4}.items():
            cost = own_cost_of(
                self.folder / name, "-t", "sm_80", f"--constants={self.folder / 'w'}"
            )
            self.assertEqual(cost.status, 0, cost.message)
            self.assertLess(cost.mebibytes - small.mebibytes, 64 * (copies + 0.5), name)
            self.assertTrue((self.folder / "w").read_bytes() == weights.tobytes())
        # A header spells three bytes as four, and is held once before its prefix is put in.
        cost = own_cost_of(self.folder / "k.mlirbc", "-t", "sm_80", f"--header={self.folder / 'h'}")
        self.assertEqual(cost.status, 0, cost.message)
        self.assertLess(cost.mebibytes - small.mebibytes, 64 * (2 + 2 * 4 / 3 + 0.5))

    def test_every_form_of_a_source_gives_the_same_results(self):
        weights = np.random.default_rng(0).integers(-128, 128, 5 << 20, np.int8)
        text = weighted(weights)
        self.write("plain.mlir", text)
        self.write("windows.mlir", b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        self.write(
            "expanded.mlir",
            text.replace("${T:=", "").replace("xi8>}", "xi8>").replace("%x", "%arg0"),
        )
        self.call("mlir-opt-22", "expanded.mlir", "--emit-bytecode", "-o", "k.mlirbc")
        self.put(x=np.ones_like(weights))
        for source, name in {"plain.mlir": "x", "windows.mlir": "x", "k.mlirbc": "arg0"}.items():
            for command in f"tilec {source}", f"cat {source} | tilec -":
                self.call("bash", "-c", f"rm -f k.json; {command} -t vulkan1.2 -o k.spv")
                self.call("tilec-run", "k.json", f"{name}=x.npy", "--save", "result0=y.npy")
                np.testing.assert_array_equal(np.load(self.folder / "y.npy"), weights + np.int8(1))

    def test_damaged_bytecode_is_an_error(self):
        self.call(
            "mlir-opt-22", self.write("k.mlir", layers(1)), "--emit-bytecode", "-o", "k.mlirbc"
        )
        self.write("k.mlirbc", (self.folder / "k.mlirbc").read_bytes()[:-40])
        said = self.call("tilec", "k.mlirbc", "-t", "sm_80", status=1).stderr
        self.assertIn("k.mlirbc: error: cannot read this bytecode", said)

    def test_time_and_memory_grow_with_the_program(self):
        """Ten times the ops miss the caches more, but a quadratic phase would grow 100-fold."""
        for make, count in (layers, 300), (elementwise, 2000):
            costs = []
            for size in count, 10 * count:
                source = self.write("k.mlir", make(size))
                runs = [
                    own_cost_of(source, "-t", "sm_80", "--stop-after=plan-programs")
                    for _ in range(3)
                ]
                self.assertEqual(runs[0].status, 0, runs[0].message)
                costs.append((min(run.seconds for run in runs), runs[0].mebibytes))
            print(make.__name__, costs)
            self.assertLess(max(np.divide(costs[1], costs[0])), 20, make.__name__)


if __name__ == "__main__":
    unittest.main()
