"""What the files of cases in this folder share."""

import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(HERE.parent / "conformance"))

import answers  # noqa: E402
import harness  # noqa: E402

__all__ = ["HERE", "ROOT", "answers", "case", "harness"]


def case(name, kernel, make, tolerance=0, **defines):
    """`kernel` is FILE or FILE.KERNEL, in kernels/ or else among the examples."""
    file, _, function = kernel.partition(".")
    source = HERE / "kernels" / f"{file}.mlir"
    source = source if source.exists() else ROOT / "examples" / source.name
    return harness.Case(name, source, function or file, make, defines, tolerance=tolerance)
