"""The Vulkan profiles. It needs a lavapipe, a validation layer and SPIR-V tools that know them."""

import hashlib
import itertools
import json
import re
import sys
import unittest

import numpy as np
from schedule.test_by_hand import with_schedule
from workspace import EXAMPLES, MATMUL, ROOT

sys.path.insert(0, str(ROOT / "test" / "abi"))
from hosts import HostTest

PROFILES = ["vulkan-nvidia", "vulkan-amd", "vulkan-intel", "vulkan-lavapipe"]
# Lavapipe takes a tenth of a second to compile each product of two matrices.
TINY = ["-DBM=16", "-DBN=16", "-DBK=16"]

ONES = """
  static uint16_t ones[16 * 16], c[16 * 16];
  kernels_f16_2d x = kernels_f16_2d_dense(0, 16, 16), y = x;
  int i;
  for (i = 0; i < 16 * 16; ++i)
    ones[i] = 0x3C00;
  TRY(load());
  x.data = upload(ones, sizeof ones), y.data = upload(c, sizeof c);
  TRY(kernels_matmul(handle, stream, x, x, y));
  download(c, y.data, sizeof c);
  printf("%X\\n", c[255]);
  TRY(kernels_unload(handle));"""

BESIDE = """
gpu.module @threads {
  gpu.func @fill(%x: memref<?xindex>) kernel BLOCK {
    %i = gpu.thread_id x
    memref.store %i, %x[%i] : memref<?xindex>
    gpu.return
  }
}"""

BOOLEANS = """
func.func @k(%x: memref<?xi64>, %y: memref<?xi1>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%p) in (1) {
    %first = memref.load %y[%c0] : memref<?xi1>
    %word = memref.load %x[%c0] : memref<?xi64>
    %odd = arith.trunci %word : i64 to i1
    %sum = arith.addi %first, %odd : i1
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%flag = %first) -> i1 {
      memref.store %flag, %y[%i] : memref<?xi1>
      scf.yield %sum : i1
    }
  }
  return
}"""


class ProfilesTest(HostTest):
    def edit(self, pattern, replacement, name="k"):
        """Rewrites an object's disassembly. `replacement` is as for re.sub."""
        text, count = re.subn(pattern, replacement, self.call("spirv-dis", f"{name}.bin").stdout)
        self.assertTrue(count)
        source = self.write("edited.txt", text)
        self.call("spirv-as", "--target-env", "spv1.5", source, "-o", f"{name}.bin")
        metadata = json.loads((self.folder / f"{name}.json").read_text())
        digest = hashlib.sha256((self.folder / f"{name}.bin").read_bytes()).hexdigest()
        self.write(f"{name}.json", json.dumps(metadata | dict(object_sha256=digest)))

    def test_the_validation_layer_loads(self):
        self.call("tilec", EXAMPLES / "scale.mlir", "-t", "vulkan-lavapipe", "-o", "k.spv")
        arguments = self.put(x=np.ones(8, "f4"))
        done = self.call("tilec-run", "k.json", *arguments, "factor=2", VK_LOADER_DEBUG="layer")
        self.assertRegex(done.stderr, 'Insert instance layer "?VK_LAYER_KHRONOS_validation')

    def test_a_thread_kernel_beside_matrices_needs_whole_subgroups(self):
        def compile_with(block, status):
            source = self.write("k.mlir", MATMUL.read_text() + BESIDE.replace("BLOCK", block))
            return self.call("tilec", source, "-t", "vulkan-lavapipe", *TINY, status=status).stderr

        for block in "", "attributes {known_block_size = array<i32: 12, 1, 1>}":
            self.assertRegex(compile_with(block, 1), r"k.mlir:\d+:\d+: error: .* --kernel")
        compile_with("attributes {known_block_size = array<i32: 16, 1, 1>}", 0)

    def test_deep_tiles_fit_the_portable_target_too(self):
        self.call("tilec", MATMUL, "-t", "vulkan1.2", "-DBK=128")

    def spoil_the_second_copy(self, name="k"):
        """Its products then add nothing."""
        pattern = r"OpCooperativeMatrixMulAddKHR (\S+) \S+ \S+ (\S+)"
        total = len(re.findall(pattern, self.call("spirv-dis", f"{name}.bin").stdout))
        numbers = iter(range(total))

        def spoil(found):
            return found[0] if next(numbers) < total // 2 else found.expand(r"OpCopyObject \1 \2")

        self.edit(pattern, spoil, name)

    def multiplies_rightly(self, dtype=np.float16):
        rng = np.random.default_rng(0)
        a, b = (rng.integers(-4, 5, shape).astype(dtype) for shape in ((24, 104), (104, 40)))
        arrays = self.put(a=a, b=b, c=np.zeros((24, 40), dtype))
        self.call("tilec-run", "k.json", *arrays, "--save", "c=out.npy")
        return np.array_equal(np.load(self.folder / "out.npy"), a @ b)

    def test_every_profile_gives_valid_modules_with_matrices_and_shuffles(self):
        wanted = dict(matmul="MulAdd", w4a16="MulAdd", attention="MulAdd", softmax="ShuffleXor")
        for profile in PROFILES:
            for example, instruction in wanted.items():
                with self.subTest(profile=profile, example=example):
                    self.compile(EXAMPLES / f"{example}.mlir", profile)
                    self.call("spirv-val", "--target-env", "vulkan1.3", "k.bin")
                    self.assertIn(instruction, self.call("spirv-dis", "k.bin").stdout)

    def test_the_metadata_says_what_the_device_must_offer(self):
        self.compile(MATMUL, "vulkan-nvidia")
        metadata = json.loads((self.folder / "k.json").read_text())
        needs = metadata["requirements"]
        self.assertEqual((metadata["schema"], needs["subgroup_size"]), (2, 32))
        self.assertEqual(
            needs["matrices"], [dict(m=16, n=8, k=16, operand_type="f16", sum_type="f32")]
        )
        self.assertIn("VK_KHR_cooperative_matrix", needs["extensions"])
        arrays = self.put(**dict.fromkeys("abc", np.ones((8, 8), np.float16)))
        self.assertIn(
            "lacks the vendor's id 0x10de",
            self.call("tilec-run", "k.json", *arrays, status=1).stderr,
        )

    def test_fragments_that_lie_as_expected_stay_in_registers(self):
        self.compile(MATMUL, "vulkan-lavapipe", *TINY)
        self.spoil_the_second_copy()
        self.assertTrue(self.multiplies_rightly())

    def test_fragments_that_lie_otherwise_go_through_memory(self):
        """A matrix that is loaded by columns stands for a driver with another layout."""
        self.compile(MATMUL, "vulkan-lavapipe", *TINY)
        loads = iter(range(10**6))
        first_load = r"(OpCooperativeMatrixLoadKHR \S+ \S+) %uint_0"
        self.edit(first_load, lambda found: found[0] if next(loads) else f"{found[1]} %uint_1")
        self.assertTrue(self.multiplies_rightly())
        self.spoil_the_second_copy()
        self.assertFalse(self.multiplies_rightly())

    def test_deep_tiles_are_halved(self):
        flags = ["-DT=bf16", "-DBM=64", "-DBN=64", "-DBK=256", "--explain"]
        said = self.call("tilec", MATMUL, "-t", "vulkan-lavapipe", *flags, "-o", "k.bin").stdout
        self.assertIn("tiles half as deep", said)
        rng = np.random.default_rng(0)
        a, b = (rng.integers(-1, 2, shape).astype("f4") for shape in ((70, 328), (328, 72)))

        def bits(x):
            return (x.view(np.uint32) >> 16).astype(np.uint16)

        arrays = self.put(a=bits(a), b=bits(b), c=np.zeros((70, 72), np.uint16))
        self.call("tilec-run", "k.json", *arrays, "--save", "c=out.npy")
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), bits(a @ b))

    def test_the_c_launcher_takes_the_profile_that_fits_before_the_portable_object(self):
        """The objects that it should pass over multiply other types, and so give other bits."""
        other = ["-DT=bf16", *TINY]
        self.compile(MATMUL, "vulkan1.2", *other, name="portable")
        self.compile(MATMUL, "vulkan-nvidia", *other, name="nvidia")
        self.compile(MATMUL, "vulkan-lavapipe", *TINY, name="own")
        for name in "portable", "nvidia":
            path = self.folder / f"{name}.json"
            path.write_text(path.read_text().replace('"bf16"', '"f16"'))
        self.call("tilec-link", "portable.json", "nvidia.json", "own.json", "-o", "kernels.h")
        self.assertEqual(self.runBody("vulkan", ONES), ["4C00"])

    def test_no_loop_carries_a_boolean(self):
        """NVIDIA's driver crashes on that."""
        source = self.write("k.mlir", BOOLEANS)
        for target in "vulkan1.2", "vulkan-lavapipe":
            self.compile(source, target)
            self.assertNotIn("OpPhi %bool", self.call("spirv-dis", "k.bin").stdout)
            arrays = self.put(x=np.int64([3]), y=np.ones(3, bool))
            self.call("tilec-run", "k.json", *arrays, "n=3", "--save", "y=out.npy")
            self.assertEqual(list(np.load(self.folder / "out.npy")), [True, False, False])

    def test_late_reads_take_turns_in_one_buffer(self):
        rng = np.random.default_rng(0)
        q, k, v = (rng.normal(size=(2, rows, 16)).astype("f2") for rows in (24, 72, 72))
        weights = np.exp(q.astype("f8") @ k.swapaxes(1, 2) / 4)
        wanted = weights / weights.sum(2, keepdims=True) @ v
        arguments = [*self.put(q=q, k=k, v=v, o=np.zeros_like(q)), "scale=0.25"]
        for target, stages in itertools.product(["vulkan1.2", "vulkan-lavapipe"], [1, 2]):
            with self.subTest(target=target, stages=stages):
                read = f"stages = {stages}, ring = false"
                reads = f"reads = [<>, <{read}>, <{read}, late = true>]"
                text = with_schedule(EXAMPLES / "attention.mlir", reads)
                self.compile(self.write("k.mlir", text), target, "-DD=16", *TINY)
                self.call("tilec-run", "k.json", *arguments, "--save", "o=out.npy")
                np.testing.assert_allclose(np.load(self.folder / "out.npy"), wanted, atol=2e-3)

    def test_one_instruction_ignores_nans_in_a_maximum(self):
        self.compile(EXAMPLES / "attention.mlir", "vulkan-nvidia")
        text = self.call("spirv-dis", "k.bin").stdout
        self.assertIn(" NMax ", text)
        self.assertNotRegex(text, " FMax |OpIsNan")

    def test_nothing_is_loaded_after_the_last_trip(self):
        """The place after the last is far out of bounds."""
        places = np.int64([1, 2, 3] + [2**44 + 2**28] * 5)
        arrays = self.put(global_x=np.arange(8, dtype="i4"), global_places=places, y=np.int32([0]))
        targets, memories = ["vulkan1.2", "vulkan-lavapipe"], ["global", "shared"]
        for target, memory, threads in itertools.product(targets, memories, [1, 8]):
            with self.subTest(target=target, memory=memory, threads=threads):
                self.compile(ROOT / "test" / "spirv" / "last_trip.mlir", target, f"-DFROM={memory}")
                launch = ["--grid=1", f"--block={threads}", "--save=y=out.npy"]
                self.call("tilec-run", "k.json", *arrays, "n=3", *launch)
                self.assertEqual(np.load(self.folder / "out.npy")[0], 6)


if __name__ == "__main__":
    unittest.main()
