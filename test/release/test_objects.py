"""Objects from release 0.1.0 still launch. Usage: test_objects.py FOLDER_OF_THE_HIP_STAND_IN

SPIR-V runs on the CPU. PTX and HSACO go to stand-ins for the drivers, which record the launch.
"""

import json
import pathlib
import struct
import sys
import unittest

import dropout
import numpy as np
import records
from check_objects import VALIDATOR
from hosts import HostTest
from workspace import EXAMPLES

OBJECTS = pathlib.Path(__file__).resolve().parent / "objects"
HIP_FOLDER = sys.argv.pop(1)
HIP = dict(LD_LIBRARY_PATH=HIP_FOLDER, STAND_IN_FIRST="gfx942")
A, B, C = 0x10000, 0x20000, 0x30000
SIZE = len(dropout.X)
# As the kernel takes them, with x at A and y at B.
DROPOUT_PARAMETERS = [12345, A, SIZE, B, SIZE, 30000, 7]
KERNARGS = struct.Struct("@IQIQIII")


def dropout_call(stream, x, y):
    seed, threshold, epoch = dropout.SCALARS.values()
    x, y = (f"kernels_f32_1d_dense((kernels_pointer){data}, {SIZE})" for data in (x, y))
    return f"kernels_dropout(handle, {stream}, {seed}, {x}, {y}, {threshold}, {epoch})"


class ObjectsTest(HostTest):
    def link(self, name):
        self.call("tilec-link", OBJECTS / f"{name}.json", "-o", "kernels.h")

    def runDropout(self, target, **environment):
        arguments = [*self.put(x=dropout.X, y=-dropout.X), *dropout.OPTIONS, "--save=y=out.npy"]
        self.call("tilec-run", OBJECTS / f"dropout.{target}.json", *arguments, **environment)
        return np.load(self.folder / "out.npy")

    def launchOnStandIn(self, name, call, flags, **environment):
        self.link(name)
        source = f"""#include "example.h"
            #include "kernels.h"
            int main(void) {{
              kernels_handle handle;
              TRY(kernels_load(&handle));
              TRY({call});
              return 0;
            }}"""
        folders = ["-I.", f"-I{EXAMPLES / 'c'}"]
        self.call("cc", *folders, self.write("main.c", source), *flags, "-o", "program")
        self.call("./program", **environment)

    def launchPtx(self, name, call):
        self.launchOnStandIn(name, call, records.flags_for(OBJECTS / f"{name}.ptx"))
        return records.last_launch(self.folder)

    def lastHipLaunch(self):
        launch = json.loads((self.folder / "launch.json").read_text())
        self.assertEqual((launch["grid"], launch["block"]), ([3, 1, 1], [64, 1, 1]))
        loaded = (self.folder / "loaded.hsaco").read_bytes()
        self.assertEqual(loaded, (OBJECTS / "dropout.gfx942.hsaco").read_bytes())
        return list(KERNARGS.unpack(bytes(launch["arguments"]))), dict(launch["allocations"])

    def test_the_schema_accepts_the_metadata(self):
        paths = list(OBJECTS.glob("*.json"))
        self.assertEqual(len(paths), 5)
        for path in paths:
            VALIDATOR.validate(json.loads(path.read_text()))

    def expectSpirvRuns(self, api, target):
        self.needDevice(api)
        np.testing.assert_array_equal(self.runDropout(target), dropout.result())
        self.link(f"dropout.{target}")
        body = f"""
          float x[{SIZE}];
          kernels_pointer from, to;
          int i;
          for (i = 0; i < {SIZE}; ++i)
            x[i] = (float)(i + 1);
          TRY(load());
          from = upload(x, sizeof x), to = upload(x, sizeof x);
          TRY({dropout_call("stream", "from", "to")});
          download(x, to, sizeof x);
          for (i = 0; i < {SIZE}; ++i)
            printf("%g\\n", x[i]);"""
        np.testing.assert_array_equal(list(map(float, self.runBody(api, body))), dropout.result())

    def test_vulkan(self):
        self.expectSpirvRuns("vulkan", "vulkan1.2")

    def test_opencl(self):
        self.expectSpirvRuns("opencl", "opencl")

    def test_hsaco_through_tilec_run(self):
        self.runDropout("gfx942", **HIP)
        parameters, allocations = self.lastHipLaunch()
        for place, address in (1, A), (3, B):
            self.assertTrue(any(0 <= parameters[place] - at < n for at, n in allocations.items()))
            parameters[place] = address
        self.assertEqual(parameters, DROPOUT_PARAMETERS)

    def test_hsaco_through_the_c_launcher(self):
        flags = [f"-L{HIP_FOLDER}", "-lamdhip64"]
        self.launchOnStandIn("dropout.gfx942", dropout_call("NULL", A, B), flags, **HIP)
        self.assertEqual(self.lastHipLaunch()[0], DROPOUT_PARAMETERS)

    def test_ptx(self):
        launch = self.launchPtx("dropout.sm_80", dropout_call("NULL", A, B))
        self.assertEqual((launch["grid"], launch["block"]), ([3, 1, 1], [32, 1, 1]))
        self.assertEqual(launch["parameters"], DROPOUT_PARAMETERS)

    def test_ptx_with_tensor_maps(self):
        matrices = [(A, 128, 40), (B, 40, 192), (C, 128, 192)]
        memrefs = ", ".join(f"kernels_f16_2d_dense{matrix}" for matrix in matrices)
        launch = self.launchPtx("matmul.sm_90a", f"kernels_matmul(handle, NULL, {memrefs})")
        self.assertEqual((launch["grid"], launch["block"]), ([6, 1, 1], [256, 1, 1]))
        self.assertEqual(launch["shared_bytes"], 41024)
        tilings = [([32, 32], 64), ([16, 64], 128), ([16, 64], 128)]
        maps = [
            dict(address=address, sizes=[rows, columns], strides=[2 * columns], element_bytes=2)
            | dict(box=box, swizzle_bytes=swizzle)
            for (address, rows, columns), (box, swizzle) in zip(matrices, tilings, strict=True)
        ]
        self.assertEqual(launch["parameters"], [*sum(matrices, ()), *maps])


if __name__ == "__main__":
    unittest.main()
