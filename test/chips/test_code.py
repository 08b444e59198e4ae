"""What the code for a chip must hold, where the simulator stops short of LLVM's back end."""

import json
import pathlib
import re
import unittest

from workspace import ROOT, WorkspaceTest, amd_chips

KERNELS = pathlib.Path(__file__).resolve().parent / "kernels"
AMD = amd_chips()
FLUSH = 'tile.subnormals = "flush"'


class CodeTest(WorkspaceTest):
    def assembly(self, kernel, chip, **defines):
        options = ["--kernel", kernel, "-t", chip, *(f"-D{n}={x}" for n, x in defines.items())]
        source = KERNELS / f"{kernel}.mlir"
        return self.call("tilec", source, *options, "--emit", "asm", "-o", "-").stdout


class Fusing(CodeTest):
    def test_ptx_names_each_rounding(self):
        # ptxas may fuse a mul and an add if neither does.
        for kind in "f16", "f32", "f64":
            code = self.assembly("unfused", "sm_80", T=kind)
            self.assertRegex(code, rf"\bmul\.rn\.{kind}")
            self.assertRegex(code, rf"\badd\.rn\.{kind}")
            self.assertNotRegex(code, r"\b(fma\.|(mul|add)\.f\d\d)")

    def test_amd_has_no_multiply_add(self):
        for chip in "gfx942", "gfx1100":
            for kind in "f16", "f32", "f64":
                code = self.assembly("unfused", chip, T=kind)
                self.assertRegex(code, rf"\bv_(pk_|dual_)?mul_{kind}")
                self.assertNotRegex(code, r"\bv_(pk_|dual_)?(fma|fmac|mad|mac)_f\d\d")

    def test_contract_fuses(self):
        for chip, fused in ("sm_80", r"fma\.rn\.f32"), ("gfx942", r"v_(pk_)?fmac?_f32"):
            code = self.assembly("unfused", chip, PRODUCT="contract", SUM="contract")
            self.assertRegex(code, fused)

    def test_a_narrowed_product_is_not_added_to_zero(self):
        for chip in AMD:
            code = self.assembly("narrowed_zero", chip)
            self.assertRegex(code, r"v_cvt_(pk_)?f16_f32")
            self.assertNotIn("v_fma_mix", code)


class Subnormals(CodeTest):
    def test_flushing_buys_gfx90a_its_narrow_products(self):
        self.assertNotIn("16x16x16f16", self.assembly("wide_product", "gfx90a"))
        self.assertNotIn("16x16x4f32", self.assembly("wide_product", "gfx90a", HINTS=FLUSH))

    def test_explain_offers_the_hint(self):
        command = ["tilec", KERNELS / "wide_product.mlir", "--kernel", "wide_product", "--explain"]
        for chip, hints, is_offered in ("gfx90a", "", 1), ("gfx90a", FLUSH, 0), ("gfx942", "", 0):
            said = self.call(*command, "-t", chip, f"-DHINTS={hints}").stdout
            self.assertEqual(said.count(f"mark the kernel {FLUSH}"), is_offered)

    def test_only_tiny_terms_pay_for_an_exchange(self):
        kept, flushed = (self.assembly("atomic_add", "sm_80", HINTS=h) for h in ("", FLUSH))
        self.assertRegex(kept, r"atom\S*\.add\.f32")
        self.assertRegex(flushed, r"atom\S*\.add\.f32")
        self.assertNotIn(".cas.", flushed)
        self.assertNotIn(".cas.", self.assembly("atomic_add", "sm_80", T="f64"))

    def test_amd_avoids_the_atomic_add_that_flushes(self):
        self.assertNotIn("global_atomic_add_f32", self.assembly("atomic_add", "gfx90a"))


class Amd(CodeTest):
    def test_an_authors_barriers_have_waits_that_llvm_keeps(self):
        for barrier in "amdgpu.lds_barrier", "rocdl.barrier":
            options = ["--kernel", "relay", f"-DBETWEEN={barrier}", "--emit", "llvm", "-o", "-"]
            code = self.call("tilec", KERNELS / "threads.mlir", "-t", "gfx942", *options).stdout
            waits = re.findall(r"fence .* release.*\n.*s\.waitcnt\(i32 49279\)", code)
            self.assertEqual(len(waits), code.count("call void @llvm.amdgcn.s.barrier()"))
            self.assertTrue(waits)

    def test_f8_is_widened_in_pairs_for_the_matrix_units(self):
        for chip, instruction in ("gfx942", "v_mfma_f32_16x16x16_f16"), ("gfx1100", "v_wmma_f32"):
            for kind in "f8E4M3FN", "f8E5M2":
                code = self.assembly("wide_product", chip, T=kind)
                self.assertIn(instruction, code)
                self.assertNotRegex(code, r"v_(cvt_(pk_)?f16_|cvt_f32_f16|mul_f16)")

    def test_the_code_object_is_one_that_the_stated_hip_loads(self):
        page = (ROOT / "docs" / "amd.md").read_text()
        published = dict(re.findall(r"(?m)^\| `(gfx\w+)` \| [^|]+ \| ([\d.]+) \|", page))
        self.assertCountEqual(published, AMD)
        for chip, hip in published.items():
            self.call("tilec", KERNELS / "unfused.mlir", "-t", chip, "-o", "k.hsaco")
            # The ELF header's ABI version is the code object's, less 2.
            self.assertEqual((self.folder / "k.hsaco").read_bytes()[8] + 2, 5)
            metadata = json.loads((self.folder / "k.json").read_text())
            self.assertEqual(metadata["requirements"]["api_version"], hip)


if __name__ == "__main__":
    unittest.main()
