"""Which variants a kernel gets, and how they meet the options that change the pipeline."""

import json
import pathlib
import re
import unittest

from workspace import EXAMPLES, MATMUL, SMALL_TILES, WorkspaceTest

SUMS = pathlib.Path(__file__).resolve().parent / "sums.mlir"
ALL = ["split", "aligned", "aligned_operands", "aligned_first", "aligned_second"]


class Compiling(WorkspaceTest):
    def variants(self, source, *flags, target="sm_90a"):
        """The names of the only kernel's variants. Nothing may be said of them."""
        self.assertEqual(self.call("tilec", source, "-t", target, *flags, "-o", "k.o").stderr, "")
        (kernel,) = json.loads((self.folder / "k.json").read_text())["kernels"]
        return [
            x["symbol"].removeprefix(kernel["symbol"] + "_") for x in kernel.get("variants", [])
        ]

    def test_only_those_that_can_win(self):
        self.assertEqual(self.variants(MATMUL, *SMALL_TILES), ["split"])
        self.assertEqual(self.variants(MATMUL, *SMALL_TILES, "-DALIGN=4"), ALL)
        # There cp.async serves an alignment of 4 bytes too.
        self.assertEqual(self.variants(MATMUL, *SMALL_TILES, "-DALIGN=4", target="sm_80"), [])
        self.assertEqual(self.variants(MATMUL, *SMALL_TILES, "-DALIGN=2", target="sm_80"), ALL[1:])
        self.assertEqual(self.variants(MATMUL, *SMALL_TILES, "-DALIGN=2", target="gfx942"), [])
        self.assertEqual(self.variants(EXAMPLES / "scale.mlir"), [])
        for (rows, k), wanted in {(64, 512): [], (64, 1024): ["split"], (576, 1024): []}.items():
            text = MATMUL.read_text().replace("?x?x", f"{rows}x{k}x")
            self.assertEqual(self.variants(self.write("k.mlir", text), *SMALL_TILES), wanted)

    def test_disabled_passes(self):
        for name, wanted in {
            "add-variants": [],
            "split-sums": ALL[1:],
            "copy-async": ALL[:1],
        }.items():
            flags = [*SMALL_TILES, "-DALIGN=2", f"--disable-pass={name}"]
            self.assertEqual(self.variants(MATMUL, *flags), wanted)

    def test_a_schedule_by_hand_serves_every_launch(self):
        flags = ["--kernel=update", "-DALIGN=2"]
        self.assertEqual(self.variants(SUMS, *flags), ALL)
        self.assertEqual(self.variants(SUMS, *flags, "-DSCHEDULE=roles = [<warps = 4>]"), [])
        self.assertEqual(self.variants(SUMS, *flags, "-DSCHEDULE=variants = false"), [])
        both = "-DSCHEDULE=roles = [<warps = 4>], variants = true"
        self.assertEqual(self.variants(SUMS, *flags, both), ALL)

    def test_a_kernel_is_the_same_without_its_variants(self):
        def code(*flags):
            text = self.call("tilec", MATMUL, "-t", "sm_90a", *SMALL_TILES, *flags, "-o-").stdout
            return re.search(r"(?s)\.entry matmul\(.*?\n}", text)[0]

        self.assertEqual(code(), code("--disable-pass=add-variants"))

    def test_stopping_and_starting_again(self):
        whole = self.call("tilec", SUMS, "-t", "sm_90a", "--kernel=update", "-o-").stdout
        for name in "add-variants", "choose-warps", "split-sums", "map-grid", "distribute":
            with self.subTest(name):
                self.call("tilec", SUMS, "-t", "sm_90a", "--stop-after", name, "-o", "k.mlir")
                flags = ["--start-after", name, "--kernel=update", "-o-"]
                self.assertEqual(self.call("tilec", "k.mlir", *flags).stdout, whole)

    def test_explain_gives_each_variant_one_line(self):
        flags = [MATMUL, "-t", "sm_90a", *SMALL_TILES, "-DALIGN=2", "--explain", "-o", "k.o"]
        lines = self.call("tilec", *flags).stdout.replace(", variants = true", "").splitlines()
        named = [m[1] for line in lines if (m := re.search(r": variant: matmul\.(\w+) has", line))]
        self.assertEqual(named, ALL)
        alone = self.call("tilec", *flags, "--disable-pass=add-variants").stdout.splitlines()
        self.assertEqual([line for line in lines if ": variant: " not in line], alone)

    def test_one_that_fails_is_left_out(self):
        flags = [*SMALL_TILES, "-DALIGN=2", "--stop-after=add-variants"]
        text = self.call("tilec", MATMUL, "-t", "sm_90a", *flags).stdout
        source = self.write("k.mlir", text.replace("sum_blocks = 8", "sum_blocks = 9"))
        self.assertEqual(self.variants(source, "--start-after=add-variants"), ALL[1:])
        said = self.call("tilec", source, "--start-after=add-variants", "--explain").stdout
        self.assertRegex(said, r"matmul.split is left out; .* at most 8 blocks \[unbuilt-variant\]")

    def test_an_error_is_reported_once(self):
        flags = ["-t", "sm_90a", "-DALIGN=2", "-DSTAGES=20"]
        said = self.call("tilec", MATMUL, *flags, status=1).stderr
        alone = self.call("tilec", MATMUL, *flags, "--disable-pass=add-variants", status=1).stderr
        self.assertEqual(said, alone)
        self.assertEqual(said.count("error:"), 1)

    def test_a_name_that_is_taken(self):
        text = SUMS.read_text().replace("@pair", "@update_split")
        self.call("tilec", self.write("k.mlir", text), "-t", "sm_90a", "-o", "k.o")
        first, second, _ = json.loads((self.folder / "k.json").read_text())["kernels"]
        self.assertEqual(second["symbol"], "update_split")
        self.assertEqual(first["variants"][0]["symbol"], "update_split_")

    def test_a_split_that_cannot_be_honoured(self):
        def refuse(message, blocks, *flags, source=SUMS, target="sm_90a"):
            flags = ["--kernel=update", f"-DSCHEDULE=grid = <sum_blocks = {blocks}>", *flags]
            said = self.call("tilec", source, "-t", target, *flags, status=1).stderr
            self.assertIn(f"the schedule asks for sum_blocks = {blocks}, and {message}", said)

        refuse("a cluster of sm_90a has at most 8 blocks", 9)
        refuse("sums are not split on sm_80; leave it out", 2, target="sm_80")
        refuse("split-sums is disabled; run that pass", 2, "--disable-pass=split-sums")
        refuse("there is no sum to split", 2, "-DS=f16")
        refuse("the sums take 262144 bytes of shared memory", 2, "-DBM=256", "-DBN=256")
        write = "vector.transfer_write %start, %c[%j, %i] : !acc, !out\n%sum = "
        early = self.write("k.mlir", SUMS.read_text().replace("%sum = ", write, 1))
        refuse("each block would repeat what is written", 2, source=early)


if __name__ == "__main__":
    unittest.main()
