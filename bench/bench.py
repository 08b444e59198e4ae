#!/usr/bin/env python3
"""Races tilec's kernels against cuBLAS, cuDNN, PyTorch and Triton on an NVIDIA GPU.

`compile` needs tilec and the CUDA toolkit (in CUDA_HOME or /usr/local/cuda), but no GPU. `race`
needs tilec's Python package, PyTorch and Triton, may run on another machine, and leaves
results.json beside the objects. `report` turns that into tables and plots. `tune` needs the GPU,
and writes the tuning file of the layers again.

The workloads named draft-*, type-*, stream-* and program-* have one configuration each, so
`compile` fails if ptxas spills registers in one, or serializes its wgmmas.
"""

import argparse
import fnmatch
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import report
from workloads import (
    LAYERS,
    ROOT,
    TUNED_LAYERS,
    TUNED_VALUES,
    TUNING,
    WITH_BARS,
    WORKLOADS,
    Variant,
)

PTXAS = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin", "ptxas")


def compile_variant(variant: Variant, tilec: Path, folder: Path, must_be_clean: bool) -> bool:
    source, output = variant.source_path, variant.object_path(folder)
    options = [
        *("-t", variant.target, "--kernel", variant.kernel),
        *(f"-D{name}={value}" for name, value in variant.defines.items()),
        *([f"--tuning={variant.tuning}"] if variant.tuning else []),
        *(f"--ptxas={PTXAS}", "--explain"),
    ]
    # An older object must not be raced in place of one that no longer compiles.
    metadata = output.with_suffix(".json")
    metadata.unlink(missing_ok=True)
    command: list[str | Path] = [tilec, source, *options, "-o", output]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    faults = re.findall(r".*\[(?:spill|serialized-products)\]", done.stdout) * must_be_clean
    passed = done.returncode == 0 and not faults
    print(*faults, f"{'compiled' if passed else 'FAILED'} {output}", sep="\n", flush=True)
    return passed


def tune_layers(tilec: Path) -> bool:
    shapes = [LAYERS[name][1] for name in TUNED_LAYERS]
    command: list[str | Path] = [
        *(tilec.with_name("tilec-tune"), ROOT / "examples" / "linear.mlir", "-t", "sm_90a"),
        *(f"--vary={values}" for values in TUNED_VALUES),
        *(f"--problem=a={m}x{k} b={n}x{k} c={m}x{n}" for m, n, k in shapes),
        *(f"--ptxas={PTXAS}", "-o", TUNING),
    ]
    start = time.perf_counter()
    done = subprocess.run(command, check=False)
    print(f"tuning took {time.perf_counter() - start:.0f} s on {os.cpu_count()} cores")
    return done.returncode == 0


def compile_workloads(names: list[str], tilec: Path, folder: Path) -> list[bool]:
    """Workloads may share an object, which is then compiled once."""
    steps = [(name, step) for name in names for one in WORKLOADS[name] for step in one.steps]
    strict = {step.object_path(folder) for name, step in steps if name in WITH_BARS}
    distinct = {step.object_path(folder): step for _, step in steps}
    return [compile_variant(step, tilec, folder, path in strict) for path, step in distinct.items()]


def matching_workloads(pattern: str) -> list[str]:
    if names := fnmatch.filter(WORKLOADS, pattern):
        return names
    raise argparse.ArgumentTypeError(f"'{pattern}' matches none of {', '.join(WORKLOADS)}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["tune", "compile", "race", "report"])
    parser.add_argument(
        "--objects", type=Path, default=Path("objects"), metavar="DIR", help="what the steps share"
    )
    parser.add_argument(
        "--workloads",
        nargs="+",
        type=matching_workloads,
        default=[list(WORKLOADS)],
        metavar="NAME",
        help="names, or patterns such as 'draft-*'",
    )
    parser.add_argument(
        "--tilec", type=Path, default=ROOT / "build" / "bin" / "tilec", help="the compiler"
    )
    parser.add_argument("--each", action="store_true", help="print every configuration's ratio")
    parser.add_argument("--plots", type=Path, default=ROOT / "docs", metavar="DIR")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    results = options.objects / "results.json"
    names = list(dict.fromkeys(name for matches in options.workloads for name in matches))
    if options.step == "tune":
        passed = [tune_layers(options.tilec)]
    elif options.step == "compile":
        if not options.tilec.is_file():
            sys.exit(f"there is no {options.tilec}: build it, or give --tilec")
        options.objects.mkdir(parents=True, exist_ok=True)
        passed = compile_workloads(names, options.tilec, options.objects)
    elif options.step == "race":
        # Imported here, so that the other steps need no PyTorch.
        from referee import run_races

        outcome = run_races(names, options.objects, options.each)
        results.write_text(json.dumps(outcome, indent=1))
        passed = [race["complete"] for race in outcome["races"]]
    else:
        outcome = json.loads(results.read_text())
        print(report.tables(outcome))
        for name, picture in report.plots(outcome).items():
            (options.plots / name).write_text(picture)
        passed = []
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
