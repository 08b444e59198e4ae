"""Runs each file's RUN lines, with the tilec and tilec-opt on PATH.

Parameters: `llvm`, the prefix of LLVM's tools, and `scratch`, a folder for the tests' files.
"""

import os
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
tools = Path(lit_config.params["llvm"], "bin")

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = lit_config.params["scratch"]
config.environment["PATH"] = os.pathsep.join([str(tools), os.environ["PATH"]])
config.substitutions += [
    ("%examples", str(here.parents[1] / "examples")),
    # `%exits N COMMAND` passes if the command's status is exactly N, which `not` cannot check.
    ("%exits", """sh -c '"$@"; test $? = $0'"""),
    ("%in-empty-folder", "rm -rf %t && mkdir %t && cd %t"),
]
