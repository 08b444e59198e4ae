"""Random signatures: the metadata against each object's own record, and the values that arrive."""

import re
import unittest

import numpy as np
from hosts import TARGETS, HostTest
from signatures import POOL, Signature

COUNTS = [1, 1, 2, 2, 3, 4, 5, 7, 9, 12, 20, 40]


def laid_out(fields):
    """The offset and size of each (size, alignment), as C would place them."""
    end = 0
    for size, alignment in fields:
        start = -(-end // alignment) * alignment
        end = start + size
        yield start, size


def places(parameters):
    return [(one["offset"], one["size"]) for one in parameters]


class SignaturesTest(HostTest):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(0)
        self.signatures = [Signature.make(rng, f"k{n}", count) for n, count in enumerate(COUNTS)]
        self.source = self.write("k.mlir", "".join(one.source() for one in self.signatures))
        self.put(pool=np.arange(POOL, dtype="i4"))

    def test_ptx_declares_the_same(self):
        kernels, text = self.compile(self.source, "sm_80"), (self.folder / "k.bin").read_text()
        for kernel in kernels:
            fields = []
            for line in re.search(rf"\.entry {kernel['symbol']}\(([^)]*)", text)[1].split(","):
                if array := re.search(r"\.align (\d+) \.b8 \w+\[(\d+)\]", line):
                    fields.append((int(array[2]), int(array[1])))
                else:
                    fields.append((int(re.search(r"\.param \.[a-z](\d+)", line)[1]) // 8,) * 2)
            self.assertEqual(list(laid_out(fields)), places(kernel["parameters"]))

    def test_the_code_objects_notes_list_the_same(self):
        kernels = self.compile(self.source, "gfx942")
        notes = self.call("llvm-readelf-22", "--notes", "k.bin").stdout.split(".args:")[1:]
        for kernel, own in zip(kernels, notes, strict=True):
            self.assertRegex(own, rf"\.symbol: +{kernel['symbol']}\.kd")
            self.assertRegex(own, r"\.private_segment_fixed_size: 0\b")
            listed = re.findall(
                r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(?!hidden| )", own
            )
            self.assertEqual([tuple(map(int, x)) for x in listed], places(kernel["parameters"]))

    def test_vulkans_push_constants_are_as_long(self):
        kernels = self.compile(self.source, "vulkan1.2")
        self.call("spirv-val", "--target-env", "vulkan1.2", "k.bin")
        text = self.call("spirv-dis", "k.bin").stdout
        self.assertTrue(kernels[-1]["parameter_buffer_bytes"])
        for kernel in kernels:
            block = re.search(
                rf"%{kernel['symbol']}_parameters = OpVariable %_ptr_PushConstant_(\w+)", text
            )
            words = int(re.search(rf"%{block[1]} = OpTypeStruct %_arr_uint_uint_(\d+)", text)[1])
            end = -(-sum(places(kernel["parameters"])[-1]) // 4) * 4
            wanted = (end, 0) if end <= 128 else (8, end)
            self.assertEqual((4 * words, kernel["parameter_buffer_bytes"]), wanted)

    def test_opencls_arguments_are_as_wide(self):
        kernels = self.compile(self.source, "opencl")
        self.call("spirv-val", "--target-env", "spv1.0", "k.bin")
        text = self.call("spirv-dis", "k.bin").stdout
        widths = dict(
            uchar=1, ushort=2, uint=4, ulong=8, float=4, double=8, _ptr_CrossWorkgroup_uchar=8
        )
        for kernel in kernels:
            head = re.search(rf"%{kernel['symbol']} = OpFunction (?s:.*?)OpLabel", text)[0]
            types = re.findall(r"OpFunctionParameter %(\w+)", head)
            for kind, parameter in zip(types, kernel["parameters"], strict=True):
                if parameter["kind"] != "state":
                    self.assertEqual(widths[kind], parameter["size"])
                    continue
                members = re.search(
                    rf"%{kind.removeprefix('_ptr_Function_')} = OpTypeStruct(.*)", text
                )
                fields = [(widths[member],) * 2 for member in re.findall(r"\w+", members[1])]
                self.assertEqual(list(laid_out(fields)), places(parameter["fields"]))

    def expectValues(self, *command):
        for one in self.signatures:
            given = [f"{x.name}={x.text()}" for x in one.arguments]
            given += self.put(out=np.zeros(len(given), "u8"))
            self.call(*command, "--kernel", one.name, *given, "--save", "out=out.npy")
            seen = np.load(self.folder / "out.npy").view("u8").tolist()
            self.assertEqual(seen, [x.witness for x in one.arguments], one)

    def test_values_arrive_in_the_simulator(self):
        for chip in "sm_80", "gfx942":
            self.expectValues("tilec-sim", self.source, "-t", chip)

    def test_values_arrive_from_tilec_run(self):
        for api in "vulkan", "opencl", "cuda":
            with self.subTest(api):
                self.needDevice(api)
                self.compile(self.source, TARGETS[api])
                self.expectValues("tilec-run", "k.json")

    def callOf(self, one, kernel):
        count, lines = len(one.arguments), []
        own = [x.c(lines) for x in one.of("state", "source")]
        given = [*own, "out", *(x.c(lines) for x in one.of("hidden"))]
        if kernel["parameter_buffer_bytes"]:
            given.insert(0, f"parameterBuffer(kernels_{one.name}_buffer_bytes)")
        return f"""{{
          kernels_i64_1d out = kernels_i64_1d_dense(upload(seen, sizeof seen), {count});
          {" ".join(lines)}
          TRY(kernels_{one.name}(handle, stream, {", ".join(given)}));
          download(seen, out.data, sizeof seen);
          for (i = 0; i < {count}; ++i) printf("%llu\\n", seen[i]);
        }}"""

    def test_values_arrive_from_c(self):
        for api in "vulkan", "opencl", "cuda":
            with self.subTest(api):
                kernels = self.compile(self.source, TARGETS[api], "--header", "kernels.h")
                body = f"""
                  static unsigned long long seen[64];
                  int32_t numbers[{POOL}], i;
                  kernels_pointer pool;
                  TRY(load());
                  for (i = 0; i < {POOL}; ++i) numbers[i] = i;
                  pool = upload(numbers, sizeof numbers);
                  {"".join(map(self.callOf, self.signatures, kernels))}"""
                wanted = [str(x.witness) for one in self.signatures for x in one.arguments]
                self.assertEqual(self.runBody(api, body), wanted)


if __name__ == "__main__":
    unittest.main(verbosity=2)
