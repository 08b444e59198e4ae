#!/usr/bin/env python3
"""Each depth gives the bits that no pipelining gives, for 0 to 2 x depth + 1 trips and more."""

import numpy as np
from pipelines import PipelineTest, fold, main

DEEPEST = 8
TILES = 2 * DEEPEST + 1


class Depths(PipelineTest):
    def tiles(self, rows):
        return self.random.standard_normal((TILES, rows, 16)).astype("f2")

    def sweep(self, kernel, step, **arguments):
        plain = self.launch(kernel, {"STAGES": 1}, TILES, **arguments)
        np.testing.assert_allclose(plain, fold(step, TILES), atol=1e-4)
        self.assertEqual(self.buffers(kernel, {"STAGES": 1}), [])
        for depth in range(2, DEEPEST + 1):
            with self.subTest(depth=depth):
                self.assertEqual(self.buffers(kernel, {"STAGES": depth}), [depth])
                result = self.launch(kernel, {"STAGES": depth}, TILES, **arguments)
                np.testing.assert_array_equal(result.view("u4"), plain.view("u4"))

    def test_product(self):
        a, b = self.tiles(64), self.tiles(16)
        self.sweep("product", lambda acc, t: acc + a[t].astype("f8") @ b[t], a=a, b=b)

    def test_no_product(self):
        a = self.tiles(64)
        self.sweep("no_product", lambda acc, t: a[t] - acc, a=a)


if __name__ == "__main__":
    main()
