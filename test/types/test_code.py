"""The instructions that each type gets, and what they ask of a launcher."""

import json
import re
import shutil
import unittest

import jsonschema
from check_objects import SCHEMA
from products import LARGE, PRODUCTS
from workspace import WorkspaceTest


class Code(WorkspaceTest):
    def compile(self, name, target, *flags):
        """What --explain says, and the assembly."""
        self.write("k.mlir", (PRODUCTS | LARGE)[name].source())
        kind = "object" if target.startswith("sm_") else "asm"
        done = self.call(
            "tilec", "k.mlir", "-t", target, "--explain", f"--emit={kind}", "-o", "k.s", *flags
        )
        return done.stdout + done.stderr, (self.folder / "k.s").read_text()

    def metadata(self):
        metadata = json.loads((self.folder / "k.json").read_text())
        jsonschema.validate(metadata, json.loads(SCHEMA.read_text()))
        return metadata

    def test_instructions(self):
        for name, target, instruction in [
            ("tf32_kk", "sm_80", "mma.m16n8k8.tf32"),
            ("tf32_kk", "sm_90a", "wgmma.m64k8.tf32"),
            ("tf32_kn", "sm_90a", "wgmma.m64k8.tf32+swapped"),
            ("tf32_kk", "gfx942", "mfma.f32.16x16x8.xf32"),
            ("tf32_kk", "gfx950", "mfma.f32.16x16x4f32"),
            ("f64_kn", "sm_80", "mma.m8n8k4.f64"),
            ("f64_kn", "sm_90a", "mma.m16n8k8.f64"),
            ("f64_kn", "gfx90a", "mfma.f64.16x16x4f64"),
            ("i8_kn", "sm_80", "mma.m16n8k32.i8+interleaved+swapped"),
            ("i8_mk", "sm_90a", "wgmma.m64k32.i8+interleaved"),
            ("f8E4M3FN", "sm_80", "mma.m16n8k16.f16"),
            ("f8E4M3FN", "sm_89", "mma.m16n8k32.e4m3"),
            ("f8E5M2FNUZ", "gfx942", "mfma.f32.16x16x32.bf8.bf8"),
            ("f8E4M3FNUZ", "gfx1201", "wmma.f32.16x16x16.f16"),
            ("f4E2M1FN", "sm_120", "mma.m16n8k16.f16"),
            ("scaled_kk", "sm_90a", "mma.m16n8k32.e4m3"),
            ("scaled_f4", "gfx950", "mfma.scale.f32.16x16x128.fp4"),
            ("scaled_by_f8", "gfx950", "mfma.f32.16x16x16f16"),  # Its stretch is 16.
            ("scaled_kk", "gfx950", "mfma.f32.16x16x32.fp8.fp8"),
            ("deep_scaled_f8E5M2_kk", "gfx950", "mfma.scale.f32.16x16x128.bf8"),
            ("deep_scaled_f4E2M1FN_kk", "sm_120a", "mma.m16n8k64.e2m1.scaled"),
            ("deep_scaled_f8E4M3FN_mn", "sm_120a", "mma.m16n8k32.e4m3.scaled"),
            ("tall_scaled_f4E2M1FN_kk", "sm_100a", "tcgen05.m128k64.e2m1.scaled"),
            ("tall_scaled_f8E5M2_kk", "sm_100a", "tcgen05.m128k32.e5m2.scaled+swapped"),
            ("tall_f8E4M3FN_mn", "sm_100a", "tcgen05.m128k32.e4m3"),
            ("tall_f4", "sm_100a", "tcgen05.m128k64.e2m1.scaled"),
            ("f8_small", "gfx950", "mfma.scale.f32.16x16x128.fp8"),
            ("weights_i4_f16_True_i8_0", "sm_90a", "wgmma.m64k16.f16+swapped"),
        ]:
            with self.subTest(name=name, target=target):
                (schedule,) = re.findall(r": schedule: .*", self.compile(name, target)[0])
                self.assertEqual(re.findall(r'instruction = "(.*?)"', schedule), [instruction])

    def test_f32_is_not_taken_for_tf32(self):
        source = PRODUCTS["tf32_kk"].source().replace("arith.truncf", "vector.bitcast")
        self.write("k.mlir", source.replace("xtf32", "xf32"))
        for target in "sm_80", "sm_90a", "gfx942":
            self.assertNotRegex(
                self.call("tilec", "k.mlir", "-t", target, "--emit=asm", "-o", "-").stdout,
                "[tx]f32",
            )

    def test_bytes_are_transposed_as_they_are_read(self):
        for target in "sm_80", "sm_90a":
            code = self.compile("i8_kn", target)[1]
            self.assertIn(".trans.shared.b16", code)
            self.assertNotRegex(code, r"ld\.shared\.[bsu]8")

    def test_weights_are_unpacked_after_their_copy(self):
        for target, route in [("sm_80", "threads"), ("sm_90a", "tensor")]:
            said, code = self.compile("weights_i4_f16_False_i32_8", target)
            self.assertEqual(re.findall(r"route = (\w+), stages", said)[:2], [route, route])
            self.assertNotIn("on each trip", said)
            self.assertRegex(code, r"(sub|add)\.rn\.f16x2")
            self.assertNotRegex(code, r"cvt\.rn\.f(16|32)\.[su]")

    def test_only_a_map_that_rounds_needs_schema_2(self):
        self.compile("tf32_kk", "sm_90a")
        metadata = self.metadata()
        maps = [
            one["tensor_map"] for one in metadata["kernels"][0]["parameters"] if "tensor_map" in one
        ]
        self.assertEqual(metadata["schema"], 2)
        self.assertEqual([one.get("rounds_to_tf32", False) for one in maps], [True, True, False])
        self.compile("tf32_kk", "sm_90a", "--disable-pass=copy-async")
        self.assertEqual(self.metadata()["schema"], 1)

    def test_the_c_launcher_asks_for_the_rounding(self):
        self.compile("tf32_kk", "sm_90a", "--header", "k.h")
        tensors = re.findall(
            r"tensor = \{.*, 2, 4, \d+, (\d), \{", (self.folder / "k.h").read_text()
        )
        self.assertCountEqual(tensors, ["1", "1", "0", "1", "1"])  # Its variant writes without TMA.

    def test_drivers(self):
        for name, target, version in [
            ("i8_kk", "sm_89", "11.8"),
            ("weights_f8E4M3FN_f16_kk", "sm_89", "12.1"),
            ("weights_f8E4M3FN_f16_kk", "sm_90a", "12.0"),
            ("f8E4M3FN", "sm_89", "12.4"),
            ("f8E4M3FN", "sm_120", "12.8"),
        ]:
            self.compile(name, target)
            self.assertEqual(
                self.metadata()["requirements"]["api_version"], version, (name, target)
            )

    def test_all_assemble_cleanly(self):
        if not shutil.which("ptxas"):
            self.skipTest("ptxas is not on PATH")
        tall = [name for name in LARGE if name.startswith("tall") and "warps" not in name]
        for target, names in ("sm_89", PRODUCTS), ("sm_90a", PRODUCTS), ("sm_100a", tall):
            for name in names:
                with self.subTest(name=name, target=target):
                    self.compile(name, target)
                    said = self.call("ptxas", "-v", "-arch", target, "k.s", "-o", "k.cubin").stderr
                    self.assertNotRegex(said, r" [1-9]\d* bytes spill|serialized")


if __name__ == "__main__":
    unittest.main()
