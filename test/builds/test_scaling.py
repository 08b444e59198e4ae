"""Ten times the kernels, or the ops, costs at most twelve times the time and the memory."""

import unittest

from generated import chain, cost_of
from workspace import FAMILIES, WorkspaceTest


class ScalingTest(WorkspaceTest):
    def least(self, text, target):
        costs = [cost_of(self.write("k.mlir", text), "-t", target) for _ in range(2)]
        self.assertEqual(costs[0].status, 0, costs[0].message)
        return min(costs, key=lambda cost: cost.seconds)

    def expectLinear(self, what, make, count):
        for target in FAMILIES:
            with self.subTest(target):
                small, large = (self.least(make(n), target) for n in (count, 10 * count))
                time, memory = large.seconds / small.seconds, large.mebibytes / small.mebibytes
                print(f"{what}, {target}: {time:.1f} times the time, {memory:.1f} the memory")
                self.assertLess(time, 12)
                self.assertLess(memory, 12)

    def test_kernels(self):
        self.expectLinear("kernels", lambda n: "".join(chain(10, f"k{i}") for i in range(n)), 20)

    def test_ops(self):
        self.expectLinear("ops", chain, 500)


if __name__ == "__main__":
    unittest.main()
