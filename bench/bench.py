#!/usr/bin/env python3
"""Races tilec's kernels against cuBLAS, PyTorch and Triton on an NVIDIA GPU.

`compile` needs only tilec. `race` needs PyTorch and Triton, and may run on another machine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from workloads import ALL_SHAPES, KERNELS, LARGE_SHAPES, TARGETS, VARIANTS, Variant

ROOT = Path(__file__).resolve().parents[1]


def compile_variant(variant: Variant, tilec: Path, folder: Path) -> bool:
    defines = [f"-D{name}={value}" for name, value in variant.defines.items()]
    source, output = ROOT / "examples" / variant.source, variant.object_path(folder)
    options = ["-t", variant.target, "--kernel", variant.kernel, *defines]
    # An older object must not be raced in place of one that no longer compiles.
    output.with_suffix(".json").unlink(missing_ok=True)
    done = subprocess.run([tilec, source, *options, "-o", output], check=False)
    print("compiled" if done.returncode == 0 else "FAILED", output, flush=True)
    return done.returncode == 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compile", "race"])
    parser.add_argument(
        "--objects",
        type=Path,
        required=True,
        metavar="DIR",
        help="where compile leaves objects and race finds them",
    )
    parser.add_argument("--workloads", nargs="+", choices=KERNELS, default=KERNELS)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument(
        "--tilec", type=Path, default=ROOT / "build" / "bin" / "tilec", help="the compiler"
    )
    parser.add_argument("--all-shapes", action="store_true", help="race eight shapes of matmul")
    parser.add_argument("--each", action="store_true", help="print every configuration's ratio")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    variants = [
        v for v in VARIANTS if v.kernel in options.workloads and v.target in options.targets
    ]
    if options.step == "compile":
        if not options.tilec.is_file():
            sys.exit(f"there is no {options.tilec}: build it, or give --tilec")
        options.objects.mkdir(parents=True, exist_ok=True)
        passed = [compile_variant(v, options.tilec, options.objects) for v in variants]
    else:
        # Imported here, so that compiling needs no PyTorch.
        from races import run_races

        shapes = ALL_SHAPES if options.all_shapes else LARGE_SHAPES
        passed = run_races(variants, options.objects, shapes, options.each)
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
