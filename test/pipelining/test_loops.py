#!/usr/bin/env python3
"""Pipelined loops of many forms, against NumPy. Small whole numbers keep all sums exact."""

import numpy as np
from pipelines import PipelineTest, fold, main

TILES = 7
AUTO = '"auto"'


class LoopTest(PipelineTest):
    def setUp(self):
        super().setUp()
        self.a = self.random.integers(-2, 3, (TILES, 64, 16)).astype("f2")
        self.b = self.random.integers(-2, 3, (TILES, 16, 16)).astype("f2")
        self.operands = {"a": self.a, "b": self.b}

    def product(self, acc, t):
        return acc + self.a[t] @ self.b[t]

    def check(self, kernel, variants, expected, **arguments):
        for defines in variants:
            with self.subTest(**defines):
                result = self.launch(kernel, defines, TILES, **arguments)
                np.testing.assert_array_equal(result, expected)


def depths(*numbers):
    return [{"STAGES": number} for number in numbers]


class KnownFaults(LoopTest):
    """Mistakes that pipeliners are prone to."""

    def test_buffers_keep_their_order_into_the_drain(self):
        # Tile t adds 2^t, so one that is lost, repeated or paired with another changes the sum.
        self.a[:] = 2.0 ** np.arange(TILES)[:, None, None]
        self.check("product", depths(3, 5), fold(self.product, TILES), **self.operands)

    def test_a_loop_shorter_than_its_pipeline_reads_only_its_own_tiles(self):
        # An entry past the table's end is out of bounds even where TMA would pad the tile.
        table = np.arange(TILES, dtype="i4")
        self.check("paged", depths(8), fold(self.product, TILES), table=table, **self.operands)

    def test_a_step_other_than_one(self):
        for step, depth in (2, 3), (3, 2), (2**30, 4):
            expected = fold(self.product, TILES, step)
            self.check("stepped", depths(depth), expected, step=step, **self.operands)

    def test_a_read_stays_behind_a_write_to_its_place(self):
        expected = fold(lambda acc, t: self.a[t] - acc, TILES)
        self.check("in_place", depths(AUTO), expected, a=self.a)

    def test_padding_keeps_its_value(self):
        short = self.a.reshape(-1, 16)[:-9].copy()
        for pad in 3.0, 0.0:
            self.a[-1, -9:] = pad
            variants = [{"STAGES": 3, "PAD": pad}]
            self.check("padded", variants, fold(self.product, TILES), a=short, b=self.b)


class Schedules(LoopTest):
    def test_arithmetic_in_the_middle_stages(self):
        def step(acc, t):
            return self.a[t] ** 2 @ self.b[t] + 1 + self.a[t] - acc

        names = "READ_A", "READ_B", "SQUARE", "PRODUCT", "SUM"
        stages = (0, 0, 1, 2, 3), (0, 2, 2, 4, 4), (1, 0, 1, 1, 3), (0, 1, 0, 1, 1)
        variants = [dict(zip(names, one, strict=True)) for one in stages]
        self.check("staged", variants, fold(step, TILES), **self.operands)

    def test_products_in_two_stages(self):
        def step(acc, t):
            return acc + (self.a[t] @ self.b[t] + 1).astype("f8") @ self.b[t]

        variants = [{"FIRST": x, "SECOND": y} for x, y in ((1, 2), (0, 2), (2, 3))]
        self.check("two_products", variants, fold(step, TILES), **self.operands)

    def test_values_carried_in_each_stage(self):
        expected = []
        for trips in range(TILES + 1):
            total = older = acc = np.ones((64, 16))
            for x in self.a[TILES - trips :]:
                total, older, acc = total + x, total, total + x + older - acc
            expected.append(TILES + total + older * acc)
        stages = (0, 1, 3), (1, 2, 2), (0, 0, 1), (1, 1, 4)
        variants = [{"CURSOR": x, "TOTAL": y, "LAST": z} for x, y, z in stages]
        self.check("carried", variants, expected, a=self.a)

    def test_writes_in_any_stage(self):
        terms = (self.a @ self.b + 1).astype("f8")
        expected = [*terms, fold(lambda acc, t: terms[t] - acc, TILES)[-1]]
        variants = [{"PRODUCT": x, "WRITE": y} for x, y in ((0, 0), (1, 2), (2, 4))]
        self.check("writing", variants, expected, **self.operands)


class Forms(LoopTest):
    def test_successive_loops_share_memory(self):
        expected = fold(self.product, TILES)
        for trips in range(1, TILES + 1):
            expected[trips] += self.a[-trips:].sum(0) @ self.b[-trips]
        self.check("twice", depths(AUTO, 3), expected, **self.operands)
        # A producer warp fills the second loop's ring early, and so keeps both while both fit.
        depth = 48 if self.target == "sm_90a" else 8
        rings = depth * (self.a[0].nbytes + self.b[0].nbytes)
        self.assertLess(self.compile("twice", {"STAGES": depth})["shared_bytes"], 2 * rings)

    def test_page_table(self):
        table = self.random.permutation(TILES).astype("i4")
        expected = fold(lambda acc, t: acc + self.a[table[t]] @ self.b[t], TILES)
        self.check("paged", depths(AUTO, 3), expected, table=table, **self.operands)
        self.assertEqual(self.buffers("paged", {"STAGES": 3}), [3])

    def test_linked_list(self):
        table = (np.arange(TILES, dtype="i4") + 3) % TILES
        expected = [
            sum(
                (self.a[3 * (i + 1) % TILES] @ y for i, y in enumerate(self.b[TILES - trips :])),
                np.ones((64, 16)),
            )
            for trips in range(TILES + 1)
        ]
        self.check("linked", depths(AUTO, 3), expected, table=table, **self.operands)

    def test_nested_loops(self):
        expected = fold(lambda acc, t: acc + self.a[t] @ self.b[t:].sum(0), TILES)
        both = {"STAGES": 3, "OUTER": 2}
        self.check("nested", [*depths(AUTO), both], expected, **self.operands)
        self.assertCountEqual(self.buffers("nested", both), [3, 2])

    def test_reads_under_a_condition(self):
        table = np.array([4, -1, 0, -9, -1, 6, 2], "i4")
        arguments = {"table": table, **self.operands}

        def expected(absent):
            lhs = [self.a[page] if page >= 0 else np.full((64, 16), absent) for page in table]
            return fold(lambda acc, t: acc + lhs[t] @ self.b[t], TILES)

        self.check("conditional", depths(AUTO, 3), expected(2), **arguments)
        self.check("skipping", depths(AUTO), expected(0), **arguments)

    def test_masks(self):
        whole = self.a.copy()
        for rows in 5 * 64 + 7, 64, -1:
            self.a.reshape(-1, 16)[max(rows, 0) :] = 0
            expected = fold(self.product, TILES)
            self.check("masked", depths(3), expected, a=whole, b=self.b, rows=rows)


if __name__ == "__main__":
    main()
