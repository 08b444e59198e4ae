"""Applies some ops to arrays, element by element, in a kernel that tilec compiles."""

import pathlib
import sys
import tempfile

import numpy as np

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "conformance"))
import harness

Failure = harness.Failure
# The simulator's time goes into checking accesses, so wide ones make it three times as fast.
TILE_BYTES, ALIGNED = 2048, "{tile.align = 16}"


def source(body, elements, lanes):
    """The result has the type of the first operand."""
    arguments = "".join(f"%a{n}: memref<?x{e}> {ALIGNED}, " for n, e in enumerate(elements))
    reads = "".join(
        f"%x{n} = vector.load %a{n}[%i] : memref<?x{e}>, vector<LANESx{e}>\n"
        for n, e in enumerate(elements)
    )
    result = f"memref<?x{elements[0]}>"
    arguments += f"%out: {result} {ALIGNED}"
    text = f"""func.func @apply({arguments}) attributes {{tile.warps = 4}} {{
      %c0 = arith.constant 0 : index
      %n = memref.dim %out, %c0 : {result}
      scf.forall (%i) = (0) to (%n) step (LANES) {{
        {reads}{body}
        vector.store %r, %out[%i] : {result}, TILE
      }}
      return
    }}"""
    return text.replace("TILE", f"vector<LANESx{elements[0]}>").replace("LANES", str(lanes))


def evaluate(target, body, elements, columns):
    count, lanes = len(columns[0]), TILE_BYTES // max(columns[0].itemsize, 2)
    padded = [np.resize(column, -(-count // lanes) * lanes) for column in columns]
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        kernel = folder / "apply.mlir"
        kernel.write_text(source(body, elements, lanes))
        arrays = {f"a{n}": column for n, column in enumerate(padded)}
        arrays["out"] = harness.poison(padded[0].shape, padded[0].dtype)
        case = harness.Case("apply", kernel, "apply", make=None)
        if target.startswith(("vulkan", "opencl")):
            harness.compile_case(case, target, folder)
            command = ["tilec-run", folder / "apply.json"]
        else:
            command = ["tilec-sim", kernel, "-t", target]
        return harness.launch(command, case, arrays, folder)["out"][:count]
