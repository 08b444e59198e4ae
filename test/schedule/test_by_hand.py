"""A schedule prints, parses, constrains the choice, and is obeyed."""

import json
import re
import unittest

import numpy as np
from workspace import EXAMPLES, MATMUL, WorkspaceTest

TILES = ["-DBM=128", "-DBN=128", "-DBK=32"]


def with_schedule(source, fields):
    """The text of `source`, whose kernel has no attributes, with these fields of a schedule."""
    attribute = f" attributes {{tile.schedule = #tile.schedule<{fields}>}} {{\n"
    text, count = re.subn(r"(?s)(func\.func @.*?\)) \{\n", rf"\1{attribute}", source.read_text())
    assert count == 1
    return text


def both(read):
    return f"reads = [<{read}>, <{read}>]"


class ByHand(WorkspaceTest):
    def compile(self, fields, target="sm_90a", *flags, status=0):
        source = self.write("k.mlir", with_schedule(MATMUL, fields))
        flags = ["-t", target, *TILES, "--explain", "--emit=asm", "-o", "k.s", *flags]
        return self.call("tilec", source, *flags, status=status)

    def check(self, fields, target="sm_90a", has=(), lacks=(), **metadata):
        """The code has and lacks these instructions, and is right."""
        with self.subTest(fields, target=target):
            self.assertEqual(self.compile(fields, target).stderr, "")
            code = (self.folder / "k.s").read_text()
            for instruction in has:
                self.assertIn(instruction, code)
            for instruction in lacks:
                self.assertNotIn(instruction, code)
            self.call("tilec", "k.mlir", "-t", target, *TILES, "-o", "k.o")
            (kernel,) = json.loads((self.folder / "k.json").read_text())["kernels"]
            kernel["buffers"] = [loop["buffers"] for loop in kernel["loops"]]
            self.assertEqual({key: kernel[key] for key in metadata}, metadata)

            random = np.random.default_rng(0)
            a, b = (random.integers(-2, 3, s).astype("f2") for s in [(264, 136), (136, 72)])
            arrays = self.put(a=a, b=b, c=np.full((264, 72), np.nan, "f2"))
            self.call("tilec-sim", "k.mlir", "-t", target, *TILES, *arrays, "--save=c=out.npy")
            np.testing.assert_array_equal(np.load(self.folder / "out.npy"), a.astype("f4") @ b)

    def test_an_empty_schedule_leaves_all_to_the_compiler(self):
        self.check("", has=["wgmma", "setmaxnreg", "bar.arrive"], block=[384, 1, 1])

    def test_roles(self):
        self.check("roles = [<warps = 8>]", has=["wgmma"], lacks=["setmaxnreg"], block=[256, 1, 1])
        traded = ["setmaxnreg.inc.sync.aligned.u32 \t200", "setmaxnreg.dec.sync.aligned.u32 \t48"]
        roles = "roles = [<warps = 8, registers = 200>, <registers = 48>]"
        self.check(roles, has=traded, block=[384, 1, 1])
        self.check("roles = [<warps = 6>]", "gfx942", block=[384, 1, 1])

    def test_instructions(self):
        self.check(
            'products = [<instruction = "mma.m16n8k16.f16">]', has=["mma.sync"], lacks=["wgmma"]
        )
        self.check(
            'products = [<instruction = "fma">]', "sm_80", has=["fma.rn"], lacks=["mma.sync"]
        )

    def test_routes(self):
        self.check(both("route = threads"), has=["cp.async.cg"], lacks=["shared::cluster.global"])
        self.check(both("route = shared"), lacks=["cp.async.cg", "shared::cluster.global"])
        self.check("writes = [<route = registers>]", has=["st.global"], lacks=["bulk_group"])
        mixed = "reads = [<route = threads, stages = 2, role = 0>, <stages = 5, role = 1>]"
        self.check(mixed, has=["cp.async.cg", "shared::cluster.global"], buffers=[5])
        by_producer = both("route = threads, stages = 3, role = 1")
        self.check(by_producer, has=["cp.async.mbarrier.arrive"], buffers=[3])

    def test_teams(self):
        self.check("roles = [<warps = 4, teams = 1>, <>]", lacks=["bar.arrive"], block=[256, 1, 1])
        self.check("roles = [<warps = 8, teams = 2>, <>]", has=["bar.arrive"], block=[640, 1, 1])
        paired = f"roles = [<teams = 2>, <>], {both('multicast = true')}"
        self.check(paired, has=["bar.arrive", "multicast"], cluster=[2, 1, 1])

    def test_depths(self):
        for target in "sm_90a", "sm_80", "gfx942":
            self.check(both("stages = 3"), target, buffers=[3])
        self.check(both("stages = 1"), buffers=[])
        self.check(both("stages = 2, ring = false"), "gfx942", shared_bytes=16384)

    def test_the_grid(self):
        self.check(both("multicast = false"), lacks=["multicast"], cluster=[1, 1, 1])
        one = "roles = [<teams = 1>, <>], reads = [<multicast = false>, <>]"
        self.check(one, has=["multicast"], cluster=[2, 1, 1])
        self.check("grid = <band_rows = 2, persistent = false>", lacks=["%nctaid"])

    def refuse(self, fields, message, target="sm_90a", *flags):
        with self.subTest(fields, target=target):
            said = self.compile(fields, target, *flags, status=1).stderr
            self.assertRegex(said, rf"(?s)k\.mlir:\d+:\d+: error: [^\n]*{message}")

    def test_what_cannot_be_honoured_is_an_error_that_says_why(self):
        tensor = both("route = tensor")
        self.refuse(tensor, "asks for route = tensor here, and gfx942 has no TMA", "gfx942")
        self.refuse(tensor, r"route = tensor.*note: .*tile\.align = 16", "sm_90a", "-DALIGN=2")
        multicast = both("multicast = true")
        self.refuse(
            multicast,
            "multicast = true.*note: .*run the pass multicast",
            "sm_90a",
            "--disable-pass=multicast",
        )
        self.refuse(
            'products = [<instruction = "wgmma.m64k16.f16">]', "instruction = wgmma", "sm_80"
        )
        self.refuse("products = [<overlap = true>]", "overlap = true")
        self.refuse("roles = [<teams = 2>, <>], grid = <persistent = false>", "teams = 2")
        self.refuse("roles = [<teams = 2>]", "teams = 2", "sm_80")
        self.refuse("roles = [<>, <>, <>]", "a third role, and sm_90a has no multiplier")
        self.refuse("roles = [<>, <warps = 3>], blocks_per_sm = 3", "asks for warps = 3")
        self.refuse("roles = [<warps = 33>]", "33 warps, and sm_90a has 1 to 32")
        self.refuse("reads = [<>]", "has 2 reads of tiles, and its schedule lists 1")
        self.refuse(both("stages = 0"), "1 to 64 stages")
        self.refuse(both("stages = 64"), "bytes of shared memory, and sm_90a has")
        self.refuse(both("stages = 2"), "contradict", "sm_90a", "-DSTAGES=3")

    def test_a_smaller_share_of_shared_memory(self):
        self.check("shared_bytes = 50000", "sm_80", buffers=[3])


class Printed(WorkspaceTest):
    def test_the_printed_schedule_gives_the_same_object(self):
        for name in "matmul", "attention_tuned", "w4a16", "moe":
            for target in "sm_90a", "sm_86", "gfx942", "vulkan-nvidia":
                with self.subTest(name, target=target):
                    source = EXAMPLES / f"{name}.mlir"
                    flags = ["-t", target, "-DBM=64", "-DBN=64", "--explain", "-o"]
                    said = self.call("tilec", source, *flags, "chosen").stdout
                    (fields,) = re.findall(r"schedule: #tile\.schedule<(.*)>\n", said)
                    self.write("k.mlir", with_schedule(source, fields))
                    self.assertIn(fields, self.call("tilec", "k.mlir", *flags, "given").stdout)
                    objects = [(self.folder / one).read_bytes() for one in ("chosen", "given")]
                    self.assertEqual(*objects)

    def test_the_printed_schedule_says_that_a_read_is_not_late(self):
        def schedule_with(fields):
            self.write("k.mlir", with_schedule(EXAMPLES / "attention.mlir", fields))
            said = self.call("tilec", "k.mlir", "-t", "vulkan-nvidia", "-DD=128", "--explain")
            return re.search(r"schedule: #tile\.schedule<(.*)>\n", said.stdout)[1]

        self.assertIn("late = true", schedule_with(""))
        early = schedule_with("reads = [<>, <>, <late = false>]")
        self.assertIn("late = false", early)
        self.assertEqual(schedule_with(early), early)

    def resume(self, old, new, status=0):
        text = self.call("tilec", MATMUL, "-t", "sm_80", *TILES, "--stop-after=choose-warps").stdout
        self.assertIn(old, text)
        self.write("k.mlir", text.replace(old, new))
        return self.call("tilec", "k.mlir", "--start-after=choose-warps", status=status)

    def test_an_edited_schedule_is_obeyed(self):
        self.resume("stages = 4", "stages = 2")
        (kernel,) = json.loads((self.folder / "k.json").read_text())["kernels"]
        self.assertEqual(kernel["loops"][0]["buffers"], 2)

    def test_an_edited_schedule_is_checked(self):
        said = self.resume("route = threads", "route = tensor", status=1).stderr
        self.assertIn("the schedule asks for route = tensor", said)


class Choices(WorkspaceTest):
    def schedule_of(self, text, *flags):
        said = self.call("tilec", self.write("k.mlir", text), *flags, "--explain").stdout
        return re.search(r"schedule: (.*)", said)[1]

    def test_a_disabled_pass_is_a_constraint(self):
        flags = ["-t", "sm_90a", *TILES]
        self.assertIn("role = 1", self.schedule_of(MATMUL.read_text(), *flags))
        without = self.schedule_of(MATMUL.read_text(), *flags, "--disable-pass=specialize-warps")
        self.assertNotIn("role = 1", without)

    def test_so_is_a_pipeline_that_lacks_the_pass(self):
        flags = ["-t", "sm_90a", *TILES, "--disable-pass=copy-async"]
        passes = self.call("tilec", *flags[:2], flags[-1], "--print-pipeline").stdout.strip()
        self.call("tilec", MATMUL, *flags, "-o", "disabled")
        self.assertEqual(self.call("tilec", MATMUL, *flags[:-1], "--pipeline", passes).stderr, "")
        objects = [(self.folder / one).read_bytes() for one in ("disabled", "matmul.ptx")]
        self.assertEqual(*objects)

    def test_a_grid_of_one_wave_needs_no_producer(self):
        fixed = MATMUL.read_text().replace("to (%m, %n)", "to (512, 512)")
        self.assertNotIn("role = 1", self.schedule_of(fixed, "-t", "sm_90a", *TILES))

    def test_teams_need_a_deep_ring(self):
        for stages, teams in (3, False), (4, True):
            flags = ["-t", "sm_90a", f"-DSTAGES={stages}"]
            self.assertEqual("teams = 2" in self.schedule_of(MATMUL.read_text(), *flags), teams)

    def test_accumulators_that_would_spill_get_more_warps(self):
        doubles = MATMUL.read_text().replace("xf32>", "xf64>")
        doubles = doubles.replace("truncf %sum : !acc to !out", "negf %sum : !acc")
        flags = ["-t", "sm_80", "-DBM=128", "-DBN=128", "-DBK=16"]
        self.assertIn("<warps = 4>", self.schedule_of(MATMUL.read_text(), *flags))
        self.assertIn("<warps = 8>", self.schedule_of(doubles, *flags, "-DT=f64"))


if __name__ == "__main__":
    unittest.main()
