"""Roles written by hand: any number, with any count of warps. With --gpu they run on one."""

import json
import pathlib
import sys
import unittest

import harness
import numpy as np
from workspace import WorkspaceTest

ROLES = pathlib.Path(__file__).resolve().parent / "roles.mlir"
TRADE = dict(WARPS=4, BM=64, FILLERS=4, ADDERS=4, SENDERS=4)
ON_GPU = "--gpu" in sys.argv


def flags_of(kernel, defines):
    return ["-t", "sm_90a", "--kernel", kernel, *(f"-D{k}={v}" for k, v in defines.items())]


class Results(WorkspaceTest):
    def launch(self, kernel, threads, m, k, **defines):
        """Gives a, b and the outputs."""
        random = np.random.default_rng(0)
        a, b = (random.integers(-2, 3, (rows, k)).astype("f2") for rows in (m, 64))
        outputs = dict(c=harness.poison((m, 64), "f4"))
        if kernel == "four_roles":
            outputs["totals"] = harness.poison((m,), "f4")
        self.call("tilec", ROLES, *flags_of(kernel, defines), "-o", "k.ptx")
        (described,) = json.loads((self.folder / "k.json").read_text())["kernels"]
        self.assertEqual(described["block"], [threads, 1, 1])
        runner = ["tilec-run", "k.json"] if ON_GPU else ["tilec-sim", ROLES]
        runner += [] if ON_GPU else flags_of(kernel, defines)
        saves = [f"--save={name}=out-{name}.npy" for name in outputs]
        self.call(*runner, *self.put(a=a, b=b, **outputs), *saves)
        got = {name: np.load(self.folder / f"out-{name}.npy") for name in outputs}
        return a.astype("f4"), b.astype("f4"), got

    def check_four(self, threads, k=200, **defines):
        with self.subTest(k=k, **defines):
            a, b, got = self.launch("four_roles", threads, 250, k, **defines)
            np.testing.assert_array_equal(got["c"], a @ (2 * b).T)
            np.testing.assert_array_equal(got["totals"], a.sum(1))

    def test_four_roles_of_12_3_2_and_1_warps(self):
        for k in 8, 64, 200:
            self.check_four(32 * 18, k)

    def test_any_count_of_slots(self):
        for slots in 1, 3:
            self.check_four(32 * 18, SLOTS=slots)

    def test_roles_trade_registers(self):
        self.check_four(32 * 16, REGISTERS=", registers = 232", KEPT=", registers = 24", **TRADE)

    def test_each_role_has_its_own_schedule_and_buffers(self):
        for warps in 1, 4, 6:
            with self.subTest(warps=warps):
                a, b, got = self.launch("two_halves", 32 * (4 + warps), 250, 200, FILLERS=warps)
                np.testing.assert_array_equal(got["c"], a @ b.T)

    def test_a_copy_is_fenced_from_another_roles_writes(self):
        def count_fences(text):
            flags = [*flags_of("four_roles", {}), "-o", "-"]
            code = self.call("tilec", self.write("k.mlir", text), *flags).stdout
            return code.count("fence.proxy.async.global")

        self.assertEqual(count_fences(ROLES.read_text()), 0)
        self.assertGreater(count_fences(ROLES.read_text().replace(", llvm.noalias", "")), 0)


class Mistakes(WorkspaceTest):
    def refuse(self, message, *edits, target="sm_90a", **defines):
        text = ROLES.read_text()
        for old, new in edits:
            self.assertIn(old, text)
            text = text.replace(old, new, 1)
        flags = flags_of("four_roles", defines)[2:]
        done = self.call("tilec", self.write("k.mlir", text), "-t", target, *flags, status=1)
        self.assertRegex(done.stderr, rf"k\.mlir:\d+:\d+: error: .*{message}")

    def test_too_many_warps(self):
        self.refuse("these roles have 35 warps, and the block has at most 32", FILLERS=20)

    def test_a_chip_without_roles(self):
        self.refuse("sm_80 has no roles", target="sm_80")

    def test_registers_that_no_role_gives_up(self):
        self.refuse("more registers than the 128", REGISTERS=", registers = 232", **TRADE)

    def test_registers_for_part_of_a_warpgroup(self):
        self.refuse("must be a multiple of 4", KEPT=", registers = 24")

    def test_teams(self):
        self.refuse("teams", ("#tile.role<warps = ", "#tile.role<teams = 2, warps = "), **TRADE)

    def test_a_ring_that_is_not_the_channels(self):
        ring = "!rhs_ring = !tile.buffer<!rhs, slots = "
        self.refuse("needs a ring of 2 slots", (ring + "${SLOTS}", ring + "3"))

    def test_a_tile_from_outside_the_role(self):
        read = "%read = vector.transfer_read %b[%c0, %l], %pad : !matrix, !rhs"
        early = read.replace("%l", "%c0") + "\n%as = "
        self.refuse("a tile that other threads hold", (read, ""), ("%as = ", early))

    def test_a_missing_release_is_a_deadlock(self):
        text = ROLES.read_text().replace("tile.release %rights : !rhs_channel", "")
        arrays = dict(a=np.ones((8, 200), "f2"), b=np.ones((64, 200), "f2"))
        arrays |= dict(c=np.ones((8, 64), "f4"), totals=np.ones(8, "f4"))
        flags = flags_of("four_roles", {})
        done = self.call(
            "tilec-sim", self.write("k.mlir", text), *flags, *self.put(**arrays), status=1
        )
        self.assertIn("deadlock", done.stderr)


if __name__ == "__main__":
    if ON_GPU:
        sys.argv.remove("--gpu")
        if not harness.has_gpu("sm_90a"):
            harness.skip("there is no GPU for sm_90a")
    unittest.main()
