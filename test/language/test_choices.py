#!/usr/bin/python3
"""What tilec chooses for the examples, and what it says of its choices and of pins."""

import re
import unittest

import numpy as np
import upstream
from cases import HERE, answers
from workspace import EXAMPLES, MATMUL, WorkspaceTest, line_of

ATTENTION = EXAMPLES / "attention.mlir"
EXPLICIT = EXAMPLES / "matmul_explicit.mlir"
TRANSPOSE = EXAMPLES / "transpose.mlir"
PINS = HERE / "kernels" / "pins.mlir"
CONFLICTS = HERE / "kernels" / "conflicts.mlir"
NVIDIA = ["sm_80", "sm_90a"]


class ChoicesTest(WorkspaceTest):
    def explain(self, source, target, *flags):
        return self.call("tilec", source, "-t", target, *flags, "--explain", "-o", "object").stdout

    def test_attention_stages_only_keys_and_values_in_its_loop(self):
        loop = range(line_of(ATTENTION, "scf.for %j"), line_of(ATTENTION, "scf.yield %new_top") + 1)
        reads = {line_of(ATTENTION, f"transfer_read %{name}[") for name in "kv"}
        for target in NVIDIA:
            with self.subTest(target):
                lines = re.findall(r":(\d+): shared memory:", self.explain(ATTENTION, target))
                self.assertEqual(set(map(int, lines)) & set(loop), reads)

    def test_examples_have_no_bank_conflicts(self):
        examples = {
            MATMUL: answers.matmul(128, 128, 128),
            EXPLICIT: answers.matmul(128, 128, 128),
            ATTENTION: answers.attention(64, 128, False),
            TRANSPOSE: answers.transpose(64, 64),
        }
        for source, make in examples.items():
            arguments, _ = make(np.random.default_rng(0))
            arrays = {name: x for name, x in arguments.items() if isinstance(x, np.ndarray)}
            words = self.put(**arrays) + [
                f"{n}={x}" for n, x in arguments.items() if n not in arrays
            ]
            for target in NVIDIA:
                with self.subTest(source.name, target=target):
                    done = self.call("tilec-sim", source, "-t", target, "--stats", *words)
                    counts = re.findall(r"(\d+) bank conflicts?", done.stdout + done.stderr)
                    self.assertEqual(set(counts), {"0"})

    def test_vectorized_matmuls_use_the_matrix_unit_and_asynchronous_copies(self):
        for one in upstream.LINALG:
            if "matmul" in one.name and "T" not in one.defines:
                with self.subTest(one.name):
                    text = self.explain(upstream.vectorized(one, self.folder).source, "sm_90a")
                    self.assertIn("product: wgmma.m64k16.f16", text)
                    self.assertEqual(text.count("read: into shared memory, asynchronously"), 2)

    def test_explain_names_each_choice_at_its_line(self):
        text = self.explain(MATMUL, "sm_80", "-DBM=64", "-DBN=64")
        self.assertSays(text, MATMUL, "vector.contract", r"product: mma\.m16n8k16\.f16")
        self.assertSays(text, MATMUL, "vector.contract", "layout of 64x64: matrix accumulator, .*")
        cost = "conversion of 64x64 to coalesced .*: 8192 bytes through shared memory, with .*"
        self.assertSays(text, MATMUL, "arith.truncf", cost)
        self.assertNotIn("slower", text)

    def test_a_swizzle_is_the_widest_that_divides_the_row(self):
        for depth, width in (16, 32), (32, 64), (48, 32), (64, 128), (128, 128):
            with self.subTest(depth):
                text = self.explain(MATMUL, "sm_90a", f"-DBK={depth}")
                said = rf"shared memory: .* in tiles of 8 rows by {width} bytes, swizzled"
                self.assertSays(text, MATMUL, "transfer_read %a", said)

    def test_explain_gives_remedies(self):
        text = self.explain(MATMUL, "sm_90a", "-DALIGN=2", "-DBK=8")
        for name in "ab":
            remedy = rf"slower: not copied by TMA; add tile\.align = 16 to %{name} \[unaligned-.*"
            self.assertSays(text, MATMUL, f"transfer_read %{name}", remedy)
        remedy = r"slower: narrow accesses; add tile\.align = 16 to %c \[unaligned-memref\]"
        self.assertSays(text, MATMUL, "transfer_write", remedy)
        remedy = r"slower: not wgmma\.m64k16\.f16; make k a multiple of 16 \[product-depth\]"
        self.assertSays(text, MATMUL, "vector.contract", remedy)
        self.assertNotIn("slower", self.explain(MATMUL, "sm_90a", "-DALIGN=16", "-DBK=16"))

    def conversions(self, kernel, target):
        text = self.explain(CONFLICTS, target, "--kernel", kernel)
        self.assertNotIn("elements move through shared memory", text)
        return re.findall(r"conversion of (\d[\dx]*) .*?(, on each trip of a loop)?: ", text)

    def test_conflicts_take_the_fewest_and_smallest_conversions(self):
        for target in NVIDIA:
            self.assertEqual(self.conversions("turned_start", target), [("64x64", "")])
            self.assertEqual(self.conversions("rotate_half", target), [])
        self.assertEqual(self.conversions("low_rank_start", "sm_80"), [("128x16", "")])

    def test_a_pin_does_not_conflict_with_itself(self):
        pinned = PINS.read_text().replace(
            "tile.pin %tile : !tile as #columns", "vector.transpose %first, [1, 0] : !tile to !tile"
        )
        text = self.explain(self.write("self.mlir", pinned), "sm_80", "-DTERM=%term")
        self.assertIn("conversion of 8x8", text)

    def test_conflicting_pins_show_both_places_and_layouts(self):
        text = self.call("tilec", PINS, "-t", "sm_80", "-DTERM=%term", "-o", "-", status=1).stderr
        error = (
            "two pinned layouts meet here; put a tile.convert_layout on one side, or remove a pin"
        )
        self.assertSays(text, PINS, "arith.addf", re.escape(f"error: {error}"))
        for place, layout in {
            "as #rows": "lanes = [[0, 1], [0, 2], [0, 4], [1, 0], [2, 0]], warps = [[4, 0]]",
            "as #columns": "lanes = [[1, 0], [2, 0], [4, 0], [0, 1], [0, 2]], warps = [[0, 0]]",
        }.items():
            note = f"note: this pin gives #tile.layout<{layout}>"
            self.assertSays(text, PINS, place, re.escape(note))

    def test_drawings_show_which_lane_holds_which_element(self):
        stop = ["--stop-after", "infer-layouts", "--emit", "mlir"]
        self.call("tilec", PINS, "-t", "sm_80", *stop, "-o", "pins.mlir")
        text = self.call("tilec-opt", "--draw-layouts", "pins.mlir", "-o", "drawn.mlir").stdout
        titles = re.findall(r"vector<8x8xf32>: coalesced in runs of 1 along dimension (\d)", text)
        self.assertEqual(titles, ["0", "1"])
        cells = [(row, column) for row in range(8) for column in range(8)]
        by_rows = [f"{row // 4}:{row % 4 * 8 + column}" for row, column in cells]
        by_columns = [f"0:{column % 4 * 8 + row}" for row, column in cells]
        self.assertEqual(re.findall(r"\d+:\d+", text), by_columns + by_rows)


if __name__ == "__main__":
    unittest.main()
