"""Ten times the kernels, or the ops, costs at most twelve times the time and the memory."""

import unittest

from generated import accesses, chain, cost_of, exponentials, loops
from workspace import FAMILIES, WorkspaceTest


class ScalingTest(WorkspaceTest):
    def cost(self, text, target):
        cost = cost_of(self.write("k.mlir", text), "-t", target)
        self.assertEqual(cost.status, 0, cost.message)
        return cost

    def expectLinear(self, what, make, count):
        """A shared machine's speed wavers, so a time that is over is measured again."""
        for target in FAMILIES:
            for _ in range(4):
                small, large = (self.cost(make(n), target) for n in (count, 10 * count))
                time, memory = large.seconds / small.seconds, large.mebibytes / small.mebibytes
                print(f"{what}, {target}: {time:.1f} times the time, {memory:.1f} the memory")
                if time < 12:
                    break
            self.assertLess(time, 12, target)
            self.assertLess(memory, 12, target)

    def test_kernels(self):
        self.expectLinear("kernels", lambda n: "".join(chain(10, f"k{i}") for i in range(n)), 10)

    def test_ops(self):
        self.expectLinear("arithmetic", chain, 500)
        self.expectLinear("accesses", accesses, 10)
        self.expectLinear("exponentials", exponentials, 10)
        self.expectLinear("loops", loops, 5)


if __name__ == "__main__":
    unittest.main()
