"""Builds and runs C programs that call generated launchers."""

import json
import pathlib
import shutil

import harness
from check_objects import VALIDATOR
from workspace import EXAMPLES, WorkspaceTest

HERE = pathlib.Path(__file__).resolve().parent
TARGETS = dict(cuda="sm_80", hip="gfx942", vulkan="vulkan1.2", opencl="opencl")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
LANGUAGES = {"c": ["cc", "-std=c99", *STRICT], "c++": ["c++", "-std=c++11", "-x", "c++", *STRICT]}


class HostTest(WorkspaceTest):
    def compile(self, source, target, *flags, name="k"):
        """Gives the kernels' metadata, which must be valid."""
        self.call("tilec", source, "-t", target, *flags, "-o", f"{name}.bin")
        metadata = json.loads((self.folder / f"{name}.json").read_text())
        VALIDATOR.validate(metadata)
        return metadata["kernels"]

    def needDevice(self, api):
        if not harness.has_device(TARGETS[api]):
            self.skipTest(f"there is no device for {api}")

    def flagsFor(self, api):
        if api != "cuda":
            return [dict(hip="-lamdhip64", vulkan="-lvulkan", opencl="-lOpenCL")[api]]
        if not shutil.which("nvcc"):
            self.skipTest("there is no CUDA toolkit")
        cuda = pathlib.Path(shutil.which("nvcc")).resolve().parents[1]
        return [f"-isystem{cuda}/include", f"-L{cuda}/lib64/stubs", "-lcuda", "-pthread"]

    def build(self, api, source, language="c"):
        folders = ["-I.", f"-I{HERE}", f"-I{EXAMPLES / 'c'}"]
        command = [*LANGUAGES[language], *folders, f"-DON_{api}", source, *self.flagsFor(api)]
        self.call(*command, "-o", "program")

    def runBody(self, api, body):
        """Builds a `main` in both languages, against kernels.h. Gives the lines that it prints."""
        source = self.write(
            "main.c", f'#include "host.h"\nint main(void) {{\n{body}\nreturn 0;\n}}\n'
        )
        for language in "c++", "c":
            self.build(api, source, language)
        self.needDevice(api)
        return self.call("./program").stdout.splitlines()
