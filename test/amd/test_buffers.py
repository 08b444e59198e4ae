"""Buffer instructions: what they compute in the simulator, and what the disassembly shows."""

import json
import re
import unittest

import numpy as np
from amd import CHIPS, HERE, AmdTest
from workspace import EXAMPLES

BUFFERS, ADDRESSES = HERE / "buffers.mlir", HERE / "addresses.mlir"
READINGS = [[], ["--check-soffset"], ["--disable-pass=fold-offsets"]]
ALL_THREE = r"v\d+, s\[\d+:\d+\], s\d+ offen offset:"


class ExplicitTest(AmdTest):
    def copy(self, dtype, run, immediate, shape=(64,), chip="gfx942", flags=()):
        rng, size = np.random.default_rng(0), np.dtype(dtype).itemsize
        x = rng.integers(1, 100, 16384).astype(dtype)
        runs = rng.permutation(int(np.prod(shape))).reshape(shape)
        live = rng.random(shape) < 0.7
        kind = {"i": "i", "f": "f"}[x.dtype.kind] + str(8 * size)
        defines = dict(T=kind, RUN=run, IMMEDIATE=immediate, LANES="x".join(map(str, shape)))
        defines["FIRST"] = ",".join(["%c0"] * len(shape))
        flags = [*(f"-D{name}={value}" for name, value in defines.items()), *flags]
        lanes = (runs * run * size).astype(np.int32)
        arrays = self.put(x=x, y=-x, z=-x, lanes=lanes, live=live)
        y, z = self.simulate(BUFFERS, chip, *flags, *arrays, "uniform=48", saved="yz")

        own = runs[..., None] * run + np.arange(run)
        moved = own + (48 + immediate) // size
        want_y, want_z = -x, -x
        want_y[moved[live]] = x[moved[live]]
        want_z[own] = x[moved] * live[..., None]
        np.testing.assert_array_equal(y, want_y)
        np.testing.assert_array_equal(z, want_z)
        return self.disassemble(BUFFERS, chip, *(f for f in flags if f != "--check-soffset"))

    def test_each_width(self):
        widths = [
            ("i1", 1, "ubyte", "byte"),
            ("f2", 1, "ushort", "short"),
            ("i1", 4, "dword", "dword"),
            ("f8", 1, "dwordx2", "dwordx2"),
            ("f2", 8, "dwordx4", "dwordx4"),
        ]
        for dtype, run, load, store in widths:
            for flags in READINGS[:2]:
                with self.subTest(load, flags=flags):
                    code = self.copy(dtype, run, 32, flags=flags)
                    self.assertRegex(code, rf"buffer_load_{load} .*{ALL_THREE}32")
                    self.assertRegex(code, rf"buffer_store_{store} .*offen offset:32")
                    self.assertNotIn("s_and_saveexec", code)

    def test_offsets_of_higher_rank_on_each_chip(self):
        for chip in CHIPS:
            with self.subTest(chip):
                self.assertIn("offen offset:16", self.copy("f4", 2, 16, (3, 4, 16), chip))

    def test_the_same_without_folding(self):
        self.assertNotIn("buffer_load", self.copy("f2", 8, 32, flags=READINGS[2]))

    def test_immediates_at_the_ends_of_the_field(self):
        self.assertNotIn("offen offset", self.copy("i1", 1, 0))
        self.assertIn("offen offset:4095", self.copy("i1", 1, 4095))
        self.assertIn("offen offset:4096", self.copy("i1", 1, 4096, chip="gfx1201"))
        for immediate in 4096, -1:
            command = ["tilec", BUFFERS, "-t", "gfx942", f"-DIMMEDIATE={immediate}"]
            error = f"error: the immediate is {immediate}, and on gfx942 .* from 0 to 4095; .*"
            self.assertSays(self.call(*command, status=1).stderr, BUFFERS, "buffer_load", error)

    def test_cache_policies(self):
        spellings = {
            "gfx90a": ("slc", "glc"),
            "gfx942": ("nt", "sc1"),
            "gfx1100": ("slc", "glc"),
            "gfx1201": ("th:TH_LOAD_NT", "scope:SCOPE_DEV"),
        }
        for chip, marks in spellings.items():
            for policy, mark in zip(("streaming", "coherent"), marks, strict=True):
                with self.subTest(chip, policy=policy):
                    code = self.disassemble(BUFFERS, chip, f"-DCACHE=cache {policy}")
                    self.assertRegex(code, rf"buffer_load.* offen {mark}")


class FaultsTest(AmdTest):
    def check(self, kernel, want, *scalars, **arrays):
        for flags in READINGS:
            with self.subTest(flags=flags):
                arguments = ["--kernel", kernel, *flags, *self.put(**arrays), *scalars]
                (y,) = self.simulate(ADDRESSES, "gfx942", *arguments, saved="y")
                np.testing.assert_array_equal(y, want)

    def far(self, row, more, less):
        pitch, x = more - less + 5000, (np.arange(100_000) % 2039).astype("f2")
        want = x[np.arange(16)[:, None] * pitch + np.arange(512)]
        self.check("far", want, f"row={row}", f"more={more}", f"less={less}", x=x, y=0 * want)

    def test_a_vector_across_the_end_keeps_its_valid_halves(self):
        x = np.arange(301, dtype="f2")
        self.check("ragged", np.pad(x, (0, 211), constant_values=-1), x=x, y=np.zeros(512, "f2"))

    def test_a_tile_past_4_gib(self):
        self.far(row=2**31 - 17, more=0, less=0)

    def test_a_negative_term(self):
        self.far(row=3, more=-1000, less=3400)

    def test_a_tile_that_spans_2_gib_is_refused(self):
        arrays = self.put(x=np.zeros(8, "f2"), y=np.zeros((16, 512), "f2"))
        command = ["tilec-sim", ADDRESSES, "-t", "gfx942", "--kernel", "far", *arrays]
        done = self.call(*command, "row=0", f"more={2**27}", "less=0", status=1)
        self.assertIn("one tile of x must span under 2 GiB", done.stderr)

    def test_an_odd_stride_is_not_widened(self):
        x, want = (np.arange(8192) % 2039).astype("f2").reshape(16, 512), np.zeros((16, 513), "f2")
        want[:, :512] = x
        self.check("pitched", want.flatten(), "pitch=513", x=x, y=0 * want.flatten())


class ExamplesTest(AmdTest):
    def test_loads_and_stores_have_immediates(self):
        kernels = {
            "matmul": [],
            "softmax": ["-DBN=4096"],
            "norms": ["--kernel=rmsnorm", "-DBN=4096"],
            "layernorm_row": ["-DBN=4096"],
            "quantize": ["-DBN=4096"],
        }
        for name, flags in [*kernels.items(), ("norms", ["--kernel=layernorm", "-DBN=4096"])]:
            with self.subTest(name):
                code = self.disassemble(EXAMPLES / f"{name}.mlir", "gfx942", *flags)
                self.assertRegex(code, r"buffer_load.* offen offset:")
                self.assertRegex(code, r"buffer_store.* offen offset:")
                self.assertNotRegex(code, r"global_(load|store)")

    def test_a_constant_that_is_too_large_is_split(self):
        flags = ["-DBN=4096", "-DWARPS=1", "-DALIGN=16"]
        code = self.disassemble(EXAMPLES / "softmax.mlir", "gfx942", *flags)
        loads = re.findall(r"buffer_load_dwordx4 .*, (\w+) offen(?: offset:(\d+))?", code)
        self.assertEqual(sorted(int(x or 0) for _, x in loads), sorted([0, 1024, 2048, 3072] * 2))
        self.assertEqual(sum(uniform == "0" for uniform, _ in loads), 4)

    def test_matmul_uses_all_three_offsets_and_computes_no_address_in_its_loop(self):
        flags = ["-DBM=128", "-DBN=128", "-DBK=64"]
        self.assertRegex(self.disassemble(EXAMPLES / "matmul.mlir", "gfx942", *flags), ALL_THREE)
        text = self.call("tilec", EXAMPLES / "matmul.mlir", "-tgfx942", *flags, "--emit=asm").stdout
        blocks = re.split(r"(?m)^\.LBB", text)
        loop = next(block for block in blocks if "Loop Header" in block and "v_mfma" in block)
        self.assertIn("buffer_load_dwordx4", loop)
        # The permutations transpose a tile on its way to LDS.
        vector = set(re.findall(r"(?m)^\t(v_[a-z]+)", loop))
        self.assertEqual(vector, {"v_mfma", "v_perm"})

    def test_no_bank_conflicts(self):
        square, heads = np.ones((128, 128), "f2"), np.ones((1, 64, 64), "f2")
        runs = {
            "matmul": ["-DBM=128", "-DBN=128", "-DBK=64", *self.put(a=square, b=square, c=square)],
            "attention": [*self.put(q=heads, k=heads, v=heads, o=heads), "scale=1"],
        }
        for chip in CHIPS:
            for name, arguments in runs.items():
                with self.subTest(chip, kernel=name):
                    source = EXAMPLES / f"{name}.mlir"
                    stats = self.call("tilec-sim", source, "-t", chip, "--stats", *arguments).stdout
                    self.assertEqual(set(re.findall(r"(\d+) bank conflict", stats)), {"0"})

    def test_reductions_swap_lanes_without_memory(self):
        self.assertIn("quad_perm", self.disassemble(EXAMPLES / "softmax.mlir", "gfx942"))

    def test_resources_are_the_code_objects(self):
        self.disassemble(EXAMPLES / "matmul.mlir", "gfx942")
        (kernel,) = json.loads((self.folder / "k.json").read_text())["kernels"]
        notes = self.notes("k.hsaco")
        fields = dict(
            vector_registers=".vgpr_count",
            scalar_registers=".sgpr_count",
            scratch_bytes=".private_segment_fixed_size",
            shared_bytes=".group_segment_fixed_size",
        )
        want = {name: int(re.search(rf"{note}: +(\d+)", notes)[1]) for name, note in fields.items()}
        self.assertEqual(kernel["resources"], want)
        self.assertEqual(
            (kernel["shared_bytes"], kernel["dynamic_shared_bytes"]), (want["shared_bytes"], 0)
        )

    def test_a_spill_is_a_warning(self):
        source = EXAMPLES / "softmax.mlir"
        done = self.call("tilec", source, "-tgfx1100", "-DBN=16384", "-DWARPS=1", "-DALIGN=2")
        self.assertSays(
            done.stderr, source, "func.func", r"warning: each .* spills \d+ registers .*"
        )


if __name__ == "__main__":
    unittest.main()
