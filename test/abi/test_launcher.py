"""The C launcher on one API. Usage: test_launcher.py vulkan|opencl|cuda"""

import json
import sys
import unittest

import harness
from hosts import HERE, TARGETS, HostTest
from workspace import MATMUL, ROOT

API = sys.argv.pop(1)
TARGET = TARGETS[API]
MARKS = HERE / "marks.mlir"
MEMORY = ROOT / "test" / "threads" / "kernels" / "memory.mlir"


class LauncherTest(HostTest):
    def link(self, *names):
        return self.call("tilec-link", *(f"{x}.json" for x in names), "-o", "kernels.h").stderr

    def test_a_variant_that_cannot_be_reached_draws_a_warning(self):
        for name, bytes_ in dict(wide=16, narrow=8).items():
            self.compile(MARKS, TARGET, f"-DALIGN={bytes_}", name=name)
        self.assertEqual(self.link("wide", "narrow"), "")
        self.assertIn("warning: 'mark' in wide.bin will not run", self.link("narrow", "wide"))

    def test_the_first_variant_that_takes_the_arguments_runs_or_none_does(self):
        self.compile(MARKS, TARGET, "-DALIGN=16", "-DMOST=8", "-DMARK=1", name="fast")
        self.compile(MARKS, TARGET, "-DMOST=16", "-DMARK=2", name="general")
        self.link("fast", "general")
        body = """
          const int64_t views[][2] = {{0, 8}, {1, 8}, {4, 9}, {0, 17}, {3, 0}, {0, -1}};
          unsigned i;
          TRY(load());
          for (i = 0; i < sizeof views / sizeof *views; ++i) {
            int32_t x[32] = {0};
            kernels_i32_1d view = kernels_i32_1d_dense(upload(x, sizeof x), views[i][1]);
            kernels_status status;
            view.offset = views[i][0];
            status = kernels_mark(handle, stream, view);
            download(x, view.data, sizeof x);
            printf("%d %d %d %s\\n", x[0], x[4], status.code == kernels_refused, status.message);
          }
          puts(kernels_mark(NULL, stream, kernels_i32_1d_dense(0, 0)).message);"""
        self.assertEqual(
            self.runBody(API, body),
            [
                "1 1 0 done",
                "0 2 0 done",
                "0 2 0 done",
                "0 0 1 mark: x is longer than 16",
                "0 0 0 done",
                "0 0 1 mark: the size of 'x' in dimension 0 must be below 2^31",
                "the handle is null",
            ],
        )

    def test_odd_names_and_messages_stay_text(self):
        first, _ = self.compile(HERE / "names.mlir", TARGET, "--header", "kernels.h")
        name, message = '*/ "int" 核', '*/ "quoted" \\ %s ??/ PREFIX \nж /*'
        self.assertEqual(first["name"], name)
        self.assertIn(message, [one["message"] for one in first["preconditions"]])
        body = """
          int32_t x = 0;
          kernels_i32_0d out;
          TRY(load());
          out = kernels_i32_0d_dense(upload(&x, sizeof x));
          puts(kernels_int(handle, stream, 1, 2, 0, 0, 0, out).message);
          TRY(kernels_int(handle, stream, 1, 1, 10, 3, 6, out));
          download(&x, out.data, sizeof x);
          printf("%d\\n", x);
          TRY(kernels_load_2(handle, stream, out, -5));
          download(&x, out.data, sizeof x);
          printf("%d\\n", x);"""
        self.assertEqual(self.runBody(API, body), [*f"{name}: {message}".split("\n"), "42", "-5"])

    def test_a_thread_kernel_with_static_and_dynamic_shared_memory(self):
        """On CUDA the two together need the opt-in, and the dynamic part alone would not."""
        self.compile(MEMORY, TARGET, "--kernel", "dynamic", "--header", "kernels.h")
        skip = 48 * 1024 - 256 if API == "cuda" else 20000
        prepare = "TRY(kernels_dynamic_prepare(handle, block));" * (API == "vulkan")
        body = f"""
          const kernels_dim3 grid = {{1, 1, 1}}, block = {{64, 1, 1}}, none = {{0, 1, 1}};
          float x[64] = {{7}};
          kernels_f32_1d all;
          TRY(load());
          {prepare}
          all = kernels_f32_1d_dense(upload(x, sizeof x), 64);
          TRY(kernels_dynamic(handle, stream, grid, block, all, {skip}, {skip} + 256));
          download(x, all.data, sizeof x);
          printf("%g %g\\n", x[0], x[63]);
          puts(kernels_dynamic(handle, stream, grid, block, all, 0, 1 << 20).message);
          puts(kernels_dynamic(handle, stream, grid, none, all, 0, 256).message);"""
        result, refusal, empty = self.runBody(API, body)
        self.assertEqual(result, "0 7")
        self.assertRegex(refusal, "^dynamic: .*shared memory")
        self.assertEqual(empty, "dynamic: a block must have from 1 to 1024 threads")

    def test_matmul_behind_an_aligned_one(self):
        """On Hopper, the first has tensor maps, clusters and more than 48 KiB."""
        chips = [TARGET, "sm_90a"] if API == "cuda" else [TARGET]
        for chip in chips:
            tiles = ["-DBM=128", "-DBN=128", "-DBK=64"] * (API == "cuda")
            self.compile(MATMUL, chip, *tiles, name=f"{chip}-fast")
            self.compile(MATMUL, chip, "-DALIGN=2", name=f"{chip}-general")
        self.link(*(f"{chip}-{kind}" for chip in chips for kind in ("fast", "general")))
        body = """
          static uint16_t ones[300 * 300], c[300 * 300];
          const int64_t shapes[][3] = {{300, 264, 136}, {1, 8, 8}, {31, 45, 3}, {16, 16, 0}};
          unsigned i, j;
          TRY(load());
          for (j = 0; j < 300 * 300; ++j)
            ones[j] = 0x3C00;
          for (i = 0; i < 4; ++i) {
            const int64_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
            kernels_pointer in = upload(ones, sizeof ones), out = upload(ones, sizeof ones);
            TRY(kernels_matmul(handle, stream, kernels_f16_2d_dense(in, m, k),
                               kernels_f16_2d_dense(in, k, n), kernels_f16_2d_dense(out, m, n)));
            download(c, out, sizeof c);
            for (j = 0; c[j] == c[0]; ++j) {}
            printf("%u of %x\\n", j, c[0]);
          }"""
        wanted = ["79200 of 5840", "8 of 4800", "1395 of 4200", "256 of 0"]
        self.assertEqual(self.runBody(API, body), wanted)

    def test_an_object_that_the_device_cannot_run(self):
        self.compile(MARKS, TARGET)
        metadata = json.loads((self.folder / "k.json").read_text())
        unfit = dict(architecture="sm_990") if API == "cuda" else dict(features=["unheard_of"])
        metadata["requirements"] |= unfit
        self.write("k.json", json.dumps(metadata))
        self.link("k")
        body = """
          kernels_status status = load();
          printf("%d %s\\n", !handle, status.message);
          (void)stream;"""
        wanted = f"1 the device or its driver cannot run this code, which is for {TARGET}"
        self.assertEqual(self.runBody(API, body), [wanted])

    def test_objects_that_do_not_go_together(self):
        self.compile(MATMUL, TARGET, name="half")
        self.compile(MATMUL, TARGET, "-DT=bf16", name="brain")
        self.compile(MATMUL, "gfx942", name="amd")
        self.write("swapped.bin", (self.folder / "brain.bin").read_bytes())
        self.write(
            "swapped.json", (self.folder / "half.json").read_text().replace("half", "swapped")
        )
        for other, reason in [
            ("brain", "variants must take the same"),
            ("amd", "make one launcher for each API"),
            ("swapped", "is not the object that"),
        ]:
            done = self.call("tilec-link", "half.json", f"{other}.json", "-o", "k.h", status=1)
            self.assertIn(reason, done.stderr)
            self.assertFalse((self.folder / "k.h").exists())


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    if result.wasSuccessful() and result.skipped:
        harness.skip(result.skipped[0][1])
    sys.exit(not result.wasSuccessful())
