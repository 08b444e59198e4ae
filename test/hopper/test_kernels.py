#!/usr/bin/python3
"""Which of Hopper's passes apply to each kernel, and its results in tilec-sim against NumPy's."""

import itertools
import pathlib
import re
import unittest

import answers
import harness
import numpy as np
from harness import poison
from workspace import WorkspaceTest

HERE = pathlib.Path(__file__).resolve().parent

# What --explain says where each pass applies.
SIGNS = {
    (STORE := "store-async"): "write: from shared memory, asynchronously",
    (LONGEST := "longest-first"): "the longest loops start first",
    (ROLES := "specialize-warps"): "one more warp makes the copies",
    (MULTICAST := "multicast"): "fetch half of it for both",
    (PERSIST := "persist-blocks"): "each block stays for many iterations",
    (OVERLAP := "overlap-products"): "runs under the last trip's second product",
    (TURNS := "take-turns"): "take turns at the matrix units",
}
UNPAIRED = {STORE, ROLES, PERSIST}
PAIRED = UNPAIRED | {MULTICAST}
CHAINED = UNPAIRED | {OVERLAP, TURNS}
INTEGERS = dict(T="i8", SUM="i32", NARROW="i8", PAD=0, PAD_SUM=0)
INTEGERS |= dict(CAST="trunci", ADD="addi", MULTIPLY="muli")
TILE, STEP = 64, 32


class HopperTest(WorkspaceTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(0)

    def explain(self, kernel, flags, status=0):
        return self.call(
            "tilec", *flags, "--kernel", kernel, "--explain", "-o", "object", status=status
        )

    def compare_launches(self, kernel, flags, launches, processors):
        """A launch is its arguments and its right outputs."""
        case = harness.Case(kernel, self.source, kernel, None)
        for number, count in itertools.product(range(len(launches)), processors):
            with self.subTest(kernel, launch=number, processors=count, flags=flags):
                arguments, wanted = launches[number]
                words = ["tilec-sim", *flags, "--processors", count]
                got = harness.launch(words, case, arguments, self.folder)
                for name, want in wanted.items():
                    harness.compare(name, got[name], want, self.tolerance)

    def check(self, kernel, passes, *launches, off=None, processors=(5,), **defines):
        """Exactly `passes` must apply."""
        flags = [f"-D{name}={value}" for name, value in defines.items()]
        flags += ["--disable-pass", off] if off else []
        flags += [self.source, "-t", "sm_90a"]
        said = self.explain(kernel, flags).stdout
        ways = [flags]
        if self.has_small_tiles:
            # These multicast only on demand, and the demand is refused unless that is legal.
            routes = re.findall(r"route = (\w+), stages", re.search("schedule: .*", said)[0])
            reads = ["<>"] * len(routes)
            reads[routes.index("tensor")] = "<multicast = true>"
            demand = f"reads = [{', '.join(reads)}]"
            paired = [*flags, f"-DSCHEDULE={demand}"]
            demanded = self.explain(kernel, paired, status=int(MULTICAST not in passes))
            if MULTICAST in passes:
                ways, said = [flags, paired], demanded.stdout
            if "teams = 2" in said:
                ways.append([*ways[-1], f"--disable-pass={TURNS}"])
        for way in ways:
            self.compare_launches(kernel, way, launches, processors)
        with self.subTest(kernel, off=off, **defines):
            self.assertEqual({name for name, sign in SIGNS.items() if sign in said}, passes)


class Products(HopperTest):
    source, tolerance = HERE / "products.mlir", 0
    has_small_tiles = True

    def product(self, m=184, n=136, k=168, dtype="f2", sums="f4", weights=1, **others):
        """The launch of c = (a * weights) x b transposed."""
        a, b = (self.random.integers(-2, 3, (rows, k)).astype(dtype) for rows in (m, n))
        c = (a.astype("f8") * weights) @ b.T
        return dict(a=a, b=b, c=poison((m, n), sums), **others), dict(c=c)

    def test_odd_and_even_counts_of_tiles(self):
        counts = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 5), (5, 3)]
        launches = [self.product(rows * TILE - 5, columns * TILE - 8) for rows, columns in counts]
        self.check("plain", PAIRED, *launches)

    def test_any_count_of_processors(self):
        self.check("plain", PAIRED, self.product(), processors=(1, 2, 3, 64))

    def test_fewer_trips_than_buffers(self):
        launches = [self.product(k=trips * STEP) for trips in (0, 1, 2)]
        self.check("plain", PAIRED, *launches, processors=(1,))

    def test_warps_and_tiles(self):
        for warps, rows, columns in (
            (8, 128, 64),
            (8, 64, 128),
            (16, 256, 32),
            (4, 128, 96),
            (12, 192, 64),
            (12, 64, 192),
        ):
            launch = self.product(2 * rows + 8, 72, 72)
            self.check("plain", PAIRED, launch, WARPS=warps, BM=rows, BN=columns)

    def test_depths(self):
        self.check("plain", {STORE}, self.product(), STAGES=1)
        self.check("plain", PAIRED, self.product(), STAGES=2)
        # Slots of 32 KiB. Seven leave no room for the boxes of a tensor store.
        launch = self.product(72, 72, 1000)
        self.check("plain", PAIRED, launch, STAGES=6, BK=128)
        self.check("plain", PAIRED - {STORE}, launch, STAGES=7, BK=128)

    def test_each_pass_off(self):
        for off in sorted(PAIRED):
            left = {STORE} if off == ROLES else PAIRED - {off}
            self.check("plain", left, self.product(), off=off)
        self.check("plain", PAIRED, self.product(), off="settle-products")

    def test_f8_operands(self):
        arguments, wanted = self.product(k=176)
        for kind in "f8E4M3FN", "f8E5M2":
            bits = {name: answers.to_f8(arguments[name].astype("f4"), kind) for name in "ab"}
            self.check("plain", PAIRED, (arguments | bits, wanted), T=kind)

    def test_batches(self):
        batches, m, n = 3, 136, 72
        arguments, wanted = self.product(batches * m, batches * n, 72)
        c = np.einsum("hmhn->hmn", wanted["c"].reshape(batches, m, batches, n))
        self.check("batched", PAIRED, (arguments | dict(c=poison(c.shape, "f4")), dict(c=c)))

    def test_a_block_with_no_tile_does_not_add_again(self):
        arguments, wanted = self.product()
        old = self.random.integers(-99, 99, wanted["c"].shape).astype("f4")
        launch = arguments | dict(c=old), dict(c=wanted["c"] + old)
        self.check("add_afterwards", PAIRED, launch)
        # Nor does it read the sums that its partner writes.
        self.check("accumulate", UNPAIRED, launch)

    def test_two_loops_and_two_outputs(self):
        def launch(steps):
            arguments, wanted = self.product(weights=np.arange(168) < steps * STEP, steps=steps)
            d = arguments["a"].astype("f8") @ arguments["b"].T
            return arguments | dict(d=poison(d.shape, "f4")), wanted | dict(d=d)

        self.check("two_loops", UNPAIRED, launch(0), launch(3), processors=(1,))

    def test_nested_loops(self):
        weights = np.maximum(3 - np.arange(168) // STEP, 0)
        self.check("nested", PAIRED, self.product(weights=weights, rounds=4), processors=(1,))

    def test_two_sums_in_one_loop(self):
        arguments, wanted = self.product()
        gate = self.random.integers(-2, 3, arguments["b"].shape).astype("f2")
        c = wanted["c"] * (arguments["a"].astype("f8") @ gate.T)
        launch = arguments | dict(gate=gate), dict(c=c)
        self.check("gated", PAIRED, launch, processors=(2,), WARPS=8, BM=128, STAGES=2)

    def test_reads_in_an_outer_and_an_inner_loop(self):
        arguments, wanted = self.product(n=3 * TILE)
        c = wanted["c"].reshape(-1, 3, TILE).sum(1)
        launch = arguments | dict(c=poison(c.shape, "f4")), dict(c=c)
        self.check("held", UNPAIRED, launch, processors=(1,), STAGES=2)

    def test_a_row_after_an_inner_loop(self):
        arguments, wanted = self.product(n=7 * TILE)
        rows = self.random.integers(-9, 9, (168, TILE)).astype("f4")
        c = wanted["c"].reshape(-1, 7, TILE).sum(1) + wanted["c"][:, :TILE] + rows[::STEP].sum(0)
        launch = arguments | dict(c=poison(c.shape, "f4"), rows=rows), dict(c=c)
        self.check("row_after_loop", UNPAIRED, launch, processors=(1,))

    def test_reads_after_the_loop(self):
        launch = self.product(weights=1 + (np.arange(168) < STEP))
        self.check("afterwards", PAIRED, launch, processors=(2,))

    def test_a_write_in_a_loop(self):
        self.check("strips", {ROLES, PERSIST}, self.product(), processors=(1,))

    def spread(self, by_tile):
        return np.kron(by_tile, np.ones((TILE, STEP)))[:184, :168]

    def test_reads_under_a_branch(self):
        keep = np.array([[1, 0, 1, 1, 0, 1], [0] * 6, [0, 1, 1, 1, 1, 0]], bool)
        launch = self.product(weights=self.spread(keep), keep=keep)
        # The branches come from memory, so blocks do not persist.
        self.check("sparse", UNPAIRED - {PERSIST}, launch, processors=(1,))
        launch = self.product(weights=self.spread(keep[[0, 0, 0]]), keep=keep)
        self.check("sparse", PAIRED - {PERSIST}, launch, ROW="%c0")

    def test_page_tables(self):
        pages, counts = self.random.integers(0, 6, (3, 7), "i4"), np.array([7, 0, 2], "i4")
        uses = [np.bincount(row[:n], minlength=6) for row, n in zip(pages, counts, strict=True)]
        launch = self.product(weights=self.spread(uses), pages=pages, counts=counts)
        self.check("paged", UNPAIRED - {PERSIST}, launch, processors=(1,))
        self.check("paged", {STORE}, launch, NOALIAS="")

    def test_a_branch_around_everything(self):
        rows, columns = np.ogrid[:184, :168]
        below = columns // TILE <= rows // TILE
        arguments, wanted = self.product(weights=below)
        c = np.where(below[:, :136], wanted["c"], np.nan)
        self.check("triangle", UNPAIRED, (arguments, dict(c=c)), processors=(1, 2))

    def epilogue(self, dtype, sums, narrow):
        arguments, wanted = self.product(n=144, k=80, dtype=dtype)
        c, whole = narrow(wanted["c"].astype(sums)), wanted["c"]
        outputs = dict(c=np.zeros_like(c), d=poison(whole.T.shape, sums))
        outputs["totals"] = np.zeros(len(c), sums)
        return arguments | outputs, dict(c=c, d=whole.T, totals=whole.sum(1))

    def test_conversions_reductions_and_atomics(self):
        self.check("epilogue", PAIRED, self.epilogue("f2", "f4", np.float16), WARPS=8, BM=128)
        self.check("epilogue", PAIRED, self.epilogue("i1", "i4", np.int8), **INTEGERS)
        launch = self.epilogue("f2", "f4", lambda c: answers.to_f8(c, "f8E4M3FN"))
        self.check("epilogue", PAIRED, launch, NARROW="f8E4M3FN")

    def test_a_read_of_what_the_iteration_wrote(self):
        launch = self.product(n=64, spare=poison((184, 168), "f2"))
        self.check("reads_own_write", {ROLES, PERSIST}, launch, processors=(1,))


class Attention(HopperTest):
    source, tolerance = HERE / "attention.mlir", 2e-3
    has_small_tiles = False

    def attention(self, window, length=300, heads=2, keys_as_values=False):
        q, k, v = (self.random.normal(0, 0.5, (heads, length, 64)).astype("f2") for _ in "qkv")
        age = np.subtract.outer(np.arange(length), np.arange(length))
        p = np.exp2(q.astype("f8") @ k.transpose(0, 2, 1)) * ((age >= 0) & (age < window))
        o = p / p.sum(2, keepdims=True) @ (k if keys_as_values else v)
        outputs = dict(o=poison(o.shape, "f2"), lse=poison((heads, length), "f4"))
        return dict(q=q, k=k, v=v, window=window, **outputs), dict(o=o, lse=np.log2(p.sum(2)))

    def causal(self, passes, **options):
        self.check("attention", passes, self.attention(300), START="%c0", **options)

    def test_causal(self):
        self.causal(CHAINED | {LONGEST}, processors=(1, 2, 5))

    def test_a_sliding_window(self):
        launches = self.attention(100), self.attention(1), self.attention(9, length=40)
        self.check("attention", CHAINED, *launches, processors=(2,), STAGES=2)

    def test_only_two_warpgroups_take_turns(self):
        self.causal(CHAINED - {TURNS} | {LONGEST}, WARPS=4, BM=64)
        self.causal(CHAINED - {TURNS} | {LONGEST}, WARPS=12, BM=192)
        # By the estimate, these threads lack the registers for two products at once.
        self.causal(UNPAIRED | {LONGEST}, WARPS=16, BM=256)

    def test_one_tile_in_both_products(self):
        launch = self.attention(100, keys_as_values=True)
        self.check("attention", UNPAIRED, launch, VALUES="%keys", processors=(2,))

    def test_each_pass_off(self):
        needs = {ROLES: {PERSIST, OVERLAP, TURNS}, OVERLAP: {TURNS}}
        for off in sorted(every := CHAINED | {LONGEST}):
            self.causal(every - {off} - needs.get(off, set()), off=off, processors=(2,))


if __name__ == "__main__":
    unittest.main()
