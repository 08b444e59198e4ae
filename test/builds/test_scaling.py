"""Ten times the kernels, or the ops, costs at most twelve times the time and the memory.

Kernels near the limits, which no longer fit in the processor's caches, may cost fifteen times.
"""

import unittest

from generated import accesses, atomics, chain, cost_of, exponentials, loops, products
from workspace import FAMILIES, WorkspaceTest


class ScalingTest(WorkspaceTest):
    def cost(self, text, target, flags):
        cost = cost_of(self.write("k.mlir", text), "-t", target, *flags)
        self.assertEqual(cost.status, 0, cost.message)
        return cost

    def expectLinear(self, what, make, count, targets=FAMILIES, most=12, flags=()):
        """A shared machine's speed wavers, so a time that is over is measured again."""
        for target in targets:
            for _ in range(4):
                small, large = (self.cost(make(n), target, flags) for n in (count, 10 * count))
                time, memory = large.seconds / small.seconds, large.mebibytes / small.mebibytes
                print(f"{what}, {target}: {time:.1f} times the time, {memory:.1f} the memory")
                if time < most:
                    break
            self.assertLess(time, most, target)
            self.assertLess(memory, most, target)

    def test_kernels(self):
        self.expectLinear("kernels", lambda n: "".join(chain(10, f"k{i}") for i in range(n)), 10)

    def test_ops(self):
        self.expectLinear("arithmetic", chain, 500)
        self.expectLinear("accesses", accesses, 10)
        self.expectLinear("exponentials", exponentials, 10)
        self.expectLinear("loops", loops, 5)

    def test_very_long_kernels(self):
        self.expectLinear("loops", loops, 50, ["sm_80"], most=15)
        self.expectLinear("arithmetic", chain, 1000, ["gfx1100"], most=15)
        self.expectLinear("accesses", accesses, 100, ["gfx942"], most=15)
        self.expectLinear("atomics", atomics, 50, ["gfx942"], most=15)
        self.expectLinear("products", products, 20, ["sm_90a"], 15, ["--stop-after=tidy"])


if __name__ == "__main__":
    unittest.main()
