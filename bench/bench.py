#!/usr/bin/env python3
"""Races tilec's kernels against cuBLAS, cuDNN, PyTorch and Triton on an NVIDIA GPU.

`compile` needs tilec, cc and the CUDA toolkit (in CUDA_HOME or /usr/local/cuda), but no GPU. `race`
needs PyTorch and Triton, may run on another machine, and leaves results.json beside the objects.
`report` turns that into a table and a plot.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import launcher
import report
from workloads import WORKLOADS, Variant

ROOT = Path(__file__).resolve().parents[1]


def compile_variant(variant: Variant, tilec: Path, folder: Path) -> bool:
    source, output = ROOT / "examples" / f"{variant.source}.mlir", variant.object_path(folder)
    options = [
        *("-t", variant.target, "--kernel", variant.kernel),
        *(f"-D{name}={value}" for name, value in variant.defines.items()),
    ]
    # An older object must not be raced in place of one that no longer compiles.
    metadata = output.with_suffix(".json")
    metadata.unlink(missing_ok=True)
    done = subprocess.run([tilec, source, *options, "-o", output], check=False)
    is_built = done.returncode == 0 and launcher.build(metadata, tilec.with_name("tilec-link"))
    print("compiled" if is_built else "FAILED", output, flush=True)
    return is_built


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compile", "race", "report"])
    parser.add_argument(
        "--objects", type=Path, required=True, metavar="DIR", help="what the steps share"
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument(
        "--tilec", type=Path, default=ROOT / "build" / "bin" / "tilec", help="the compiler"
    )
    parser.add_argument("--each", action="store_true", help="print every configuration's ratio")
    parser.add_argument("--plot", type=Path, default=ROOT / "docs" / "performance.svg")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    results = options.objects / "results.json"
    if options.step == "compile":
        if not options.tilec.is_file():
            sys.exit(f"there is no {options.tilec}: build it, or give --tilec")
        options.objects.mkdir(parents=True, exist_ok=True)
        variants = [variant for name in options.workloads for variant in WORKLOADS[name]]
        passed = [compile_variant(v, options.tilec, options.objects) for v in variants]
    elif options.step == "race":
        # Imported here, so that the other steps need no PyTorch.
        from referee import run_races

        outcome = run_races(options.workloads, options.objects, options.each)
        results.write_text(json.dumps(outcome, indent=1))
        passed = [race["complete"] for race in outcome["races"]]
    else:
        outcome = json.loads(results.read_text())
        print(report.table(outcome))
        options.plot.write_text(report.plot(outcome))
        passed = []
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
