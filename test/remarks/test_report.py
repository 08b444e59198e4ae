"""The page of --report, in Chromium."""

import itertools
import shutil
import unittest

from harness import skip
from workspace import EXAMPLES, FAMILIES, MATMUL, ROOT, WorkspaceTest, line_of

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
except ImportError:
    skip("Selenium is not installed")
if not shutil.which("chromedriver"):
    skip("there is no chromedriver")

HOSTILE = """</span></div><script>document.title = "ran"</script><img src=x> &amp; {{source}} é"""
# With no swizzle, the 8 lanes that read 16 bytes each at one time all meet in the same banks.
CONFLICT = """
!t = vector<32x32xf32>
!plain = !tile.buffer<!t, swizzle = 0>
#columns = #tile.layout<lanes = [[1, 0], [2, 0], [4, 0], [8, 0], [16, 0]], warps = []>
func.func @k(%x: memref<32x32xf32> {tile.align = 16}) attributes {tile.warps = 1} {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  scf.forall (%i) in (1) {
    %t = vector.transfer_read %x[%c0, %c0], %pad : memref<32x32xf32>, !t
    %room = tile.alloc : !plain
    tile.store_shared %t, %room : !plain
    %u = tile.load_shared %room : !plain
    %v = tile.pin %u : !t as #columns
    vector.transfer_write %v, %x[%c0, %c0] : !t, memref<32x32xf32>
  }
  return
}
"""


class ReportTest(WorkspaceTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for flag in "--headless", "--no-sandbox", "--disable-background-networking":
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        cls.addClassCleanup(cls.browser.quit)

    def show(self, source, target, *flags):
        done = self.call("tilec", source, "-t", target, "-o", "k.o", "--report=r.html", *flags)
        self.browser.get((self.folder / "r.html").as_uri())
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.texts("script, link, img, iframe, [src], a:not([href^='#'])"), [])
        return done.stdout

    def each(self, selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(x => {expression})"
        return self.browser.execute_script(script, selector)

    def texts(self, selector):
        return self.each(selector, "x.textContent")

    def test_a_product_with_roles(self):
        said = self.show(MATMUL, "sm_90a", "--explain")
        self.assertEqual(self.texts(".line > span"), MATMUL.read_text().splitlines())
        self.assertEqual(self.texts(".remark"), [x.split(": ", 1)[1] for x in said.splitlines()])
        rows = self.each(".schedule tr", "[...x.cells].map(cell => cell.textContent)")
        line = str(line_of(MATMUL, "vector.contract"))
        self.assertIn(["product 0", line, 'instruction = "wgmma.m64k16.f16"'], rows)
        consumer, producer = self.texts(".timeline")
        self.assertRegex(consumer, "(?s)receive.*mma_async.*release.*store_async")
        self.assertRegex(producer, "(?s)acquire.*copy_async.*send")

        # Two rings of six buffers, and two boxes for each team. None lies over another.
        places = "x.getBoundingClientRect()"
        boxes = sorted((x["left"], x["right"]) for x in self.each(".map rect[style]", places))
        boxes = [box for box in boxes if box[1] - box[0] > 10]
        self.assertEqual(len(boxes), 16)
        self.assertTrue(all(x[1] <= y[0] + 1.5 for x, y in itertools.pairwise(boxes)))
        # The first row of wgmma's accumulator is held by lanes 0 to 3, and the next by 4 to 7.
        lanes = self.texts(".beside text")
        self.assertEqual((lanes[:5], lanes[32]), (["0", "1", "2", "3", "0"], "4"))

    def test_bank_conflicts(self):
        source = self.write("k.mlir", CONFLICT)
        self.show(source, "gfx1100")
        (conflict,) = self.texts(".banks.slow")
        line = line_of(source, "load_shared")
        self.assertEqual(
            conflict, f"Line {line} reads it, as f32, in shared memory, with 8-way bank conflicts."
        )

    def test_text_stays_text(self):
        text = f"// {HOSTILE}\n" + (EXAMPLES / "scale.mlir").read_text()
        source = self.write("<b>&.mlir", text.replace("@scale", '@"<i>"').encode() + b"// \xff\n")
        self.show(source.name, "sm_80", "-DQ=<u>")
        self.assertEqual(self.texts(".line > span")[0], f"// {HOSTILE}")
        self.assertEqual(self.browser.title, "<b>&.mlir on sm_80")
        self.assertEqual(self.texts(".kernel h2"), ["@<i>"])
        self.assertEqual(self.texts("b, i, u"), [])

    def test_a_miss_links_to_its_line(self):
        self.show(MATMUL, "sm_80", "-DALIGN=2")
        self.browser.find_element("xpath", "//p[contains(., 'not copied by cp.async')]//a").click()
        self.assertIn("transfer_read", self.texts(".line:target")[0])

    def test_every_kind_of_kernel_and_the_same_object(self):
        sources = [EXAMPLES / "attention.mlir", ROOT / "test" / "python" / "kernels.mlir"]
        for target, source in ((x, y) for x in FAMILIES for y in sources):
            flags = ["-DBM=32", "-DBN=32"]
            self.assertEqual(self.show(source, target, *flags), "")
            self.assertTrue(self.texts(".kernel") and self.texts(".step"))
            self.call("tilec", source, "-t", target, *flags, "-o", "plain.o")
            self.assertEqual(*((self.folder / name).read_bytes() for name in ("k.o", "plain.o")))


if __name__ == "__main__":
    unittest.main()
