"""Programs from C, from Python and in the tuner."""

import json
import sys
import unittest

import numpy as np
from workspace import EXAMPLES, ROOT

sys.path.insert(0, str(ROOT / "test" / "abi"))
from hosts import HERE, LANGUAGES, TARGETS, HostTest

NET, MLP = (EXAMPLES / "programs" / f"{name}.mlir" for name in ("net", "mlp"))
# What PyTorch gives for a row of ones, as export.py prints it.
SHARES = [0.3348, 0.2764, 0.3888]

CALLS = """
  enum { rows = 70 };
  static float ones[rows * 8], shares[rows * 3];
  static char zeros[1 << 16];
  kernels_f32_2d x, y;
  kernels_i8_1d room;
  int i;
  for (i = 0; i < rows * 8; ++i)
    ones[i] = 1;
  TRY(load());
  x = kernels_f32_2d_dense(upload(ones, sizeof ones), rows, 8);
  y = kernels_f32_2d_dense(upload(shares, sizeof shares), rows, 3);
  room = kernels_i8_1d_dense(upload(zeros, sizeof zeros), kernels_net_workspace_bytes(x, y) - 1);
  puts(kernels_net(handle, stream, x, y, room).message);
  room.sizes[0] += 1;
  puts(kernels_net(handle, stream, x, kernels_f32_2d_dense(x.data, rows, 3), room).message);
  TRY(kernels_net(handle, stream, x, y, room));
  download(shares, y.data, sizeof shares);
  printf("%.4f %.4f %.4f\\n", shares[0], shares[rows * 3 - 2], shares[rows * 3 - 1]);
  TRY(kernels_unload(handle));"""

WIDE = "tensor<?x?x?xf32>"


def many_operands(count):
    """Its steps' parameters are more than push constants hold."""
    names = [f"%a{number}" for number in range(count)]
    lines = ["%s0 = math.absf %a0 : " + WIDE]
    lines += [f"%s{n} = arith.addf %s{n - 1}, {names[n]} : {WIDE}" for n in range(1, count)]
    lines += [f"%t{count} = math.absf %s{count - 1} : {WIDE}"]
    lines += [f"%t{n} = arith.addf %t{n + 1}, {names[n]} : {WIDE}" for n in reversed(range(count))]
    signature, body = ", ".join(f"{name}: {WIDE}" for name in names), "\n".join(lines)
    return (
        f"func.func @f({signature}) -> ({WIDE}, {WIDE}) {{\n"
        f"{body}\nreturn %s{count - 1}, %t0 : {WIDE}, {WIDE}\n}}"
    )


class LaunchersTest(HostTest):
    def test_one_call_from_c_runs_every_step(self):
        for api in "vulkan", "opencl", "cuda":
            with self.subTest(api):
                self.compile(NET, TARGETS[api], "--header", "kernels.h")
                self.assertEqual(
                    self.runBody(api, CALLS),
                    [
                        "net: the workspace is too small",
                        "net: 'result0' is written, so it must not overlap 'arg0'",
                        " ".join(map(str, SHARES)),
                    ],
                )

    def test_each_step_has_its_own_part_of_the_parameter_buffer(self):
        self.compile(self.write("f.mlir", many_operands(8)), "vulkan1.2", "--header", "kernels.h")
        body = """
          float values[4] = {1, 2, 3, 4}, first[4], second[4];
          kernels_f32_3d a, y, z;
          TRY(load());
          a = kernels_f32_3d_dense(upload(values, sizeof values), 1, 1, 4);
          y = z = a;
          y.data = upload(values, sizeof values), z.data = upload(values, sizeof values);
          TRY(kernels_f(handle, stream, parameterBuffer(kernels_f_buffer_bytes),
                        a, a, a, a, a, a, a, a, y, z));
          download(first, y.data, sizeof first), download(second, z.data, sizeof second);
          printf("%g %g\\n", first[3], second[3]);"""
        self.assertEqual(self.runBody("vulkan", body), ["32 64"])

    def test_objects_for_several_chips_link_and_share_their_constants(self):
        main = self.write("main.c", '#include "kernels.h"\nint main(void) { return 0; }\n')
        for chips, flags in [
            (("sm_80", "sm_90a"), [f"-isystem{HERE / 'cuda-stand-in'}"]),
            (("gfx942", "gfx1100"), []),
        ]:
            for chip in chips:
                self.compile(NET, chip, name=chip)
            done = self.call("tilec-link", *(f"{chip}.json" for chip in chips), "-o", "kernels.h")
            self.assertEqual(done.stderr, "")
            self.assertIn("kernels_tilec_block_count = 1 ", (self.folder / "kernels.h").read_text())
            for command in LANGUAGES.values():
                self.call(*command, *flags, "-c", main)

    def test_python_provides_a_workspace_or_takes_one(self):
        try:
            import tilec
        except ImportError:
            self.skipTest("the Python package is not built")
        self.call("tilec", NET, "-t", "vulkan1.2")
        (net,) = tilec.load(self.folder / "net.json")
        for rows in 3, 500:
            x, y = np.ones((rows, 8), np.float32), np.zeros((rows, 3), np.float32)
            for room in [], [np.empty(net.workspace_bytes(x, y), np.int8)]:
                y[:] = 0
                net(x, y, *room)
                np.testing.assert_allclose(y, [SHARES] * rows, atol=1e-4)
        with self.assertRaisesRegex(tilec.ArgumentError, "the workspace is too small"):
            net(x, y, workspace=np.empty(1, np.int8))

    def test_the_tuner_writes_a_file_that_builds(self):
        problem = "x=40x64 w1=96x64 b1=96 w2=32x96 b2=32"
        said = self.call(
            "tilec-tune", MLP, "-t", "vulkan1.2", "--problem", problem, "-o", "t.json"
        ).stderr
        self.assertIn("timing tiles", said)
        self.assertNotIn("left out", said)
        tuning = json.loads((self.folder / "t.json").read_text())
        tuning["variants"][0]["schedule"] = "{step3 = array<i64: 32, 64, 16>}"
        self.write("t.json", json.dumps(tuning))
        self.compile(MLP, "vulkan1.2", "--tuning", "t.json")
        steps = json.loads((self.folder / "k.json").read_text())["programs"][0]["steps"]
        # Each product has its plain step, and then the two that split its depth.
        self.assertEqual([len(step["kernels"]) for step in steps[::3]], [3, 2])


if __name__ == "__main__":
    unittest.main()
