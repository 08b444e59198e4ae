#!/usr/bin/python3
"""Checks conversions against APFloat: from a type of 16 bits or fewer on all its inputs, and from
f32 and f64 at every rounding boundary."""

import argparse
import pathlib
import re
import sys
import tempfile

import harness
import numpy as np
from formats import FLOATS, NAN, NUMBER, apfloat, decode, every_code, loaded, stored, width

INTEGERS = [sign + str(bits) for bits in (4, 8, 16, 32) for sign in ("si", "ui")]
NARROW = [kind for kind in FLOATS if width(kind) < 32]
NEAREST, OTHER_MODES = "to_nearest_even", ["to_nearest_away", "upward", "downward", "toward_zero"]
LANES = 1024


def element(kind):
    return kind if kind in FLOATS else kind[1:]


def tile(kind):
    return f"vector<{LANES}x{element(kind)}>"


def in_memory(kind):
    """The element, the tile and the index of its access."""
    if width(kind) == 4:
        return "i8", f"vector<{LANES // 2}xi8>", "%half"
    kind = "f32" if kind == "tf32" else kind
    return element(kind), tile(kind), "%i"


def cast(source, result):
    if source not in FLOATS:
        return source[:2] + "tofp"
    if result not in FLOATS:
        return "fpto" + result[:2]
    return "extf" if width(source) < width(result) else "truncf"


def kernel(source, results):
    """Converts `x` to each (type, mode) of `results`."""
    kinds = dict(x=source) | {f"y{n}": kind for n, (kind, _) in enumerate(results)}
    memrefs = {name: f"memref<?x{in_memory(kind)[0]}>" for name, kind in kinds.items()}
    _, held, index = in_memory(source)
    lines = [
        f"%held = vector.load %x[{index}] : {memrefs['x']}, {held}",
        f"%v = vector.bitcast %held : {held} to {tile(source)}",
    ]
    for n, (kind, mode) in enumerate(results):
        _, held, index = in_memory(kind)
        said = "" if mode == NEAREST else mode
        lines += [
            f"%r{n} = arith.{cast(source, kind)} %v {said} : {tile(source)} to {tile(kind)}",
            f"%s{n} = {'arith.extf' if kind == 'tf32' else 'vector.bitcast'} %r{n}"
            f" : {tile(kind)} to {held}",
            f"vector.store %s{n}, %y{n}[{index}] : {memrefs[f'y{n}']}, {held}",
        ]
    arguments = "".join(f"%{name}: {t} {{tile.align = 16}}, " for name, t in memrefs.items())
    body = "\n".join(lines)
    return f"""func.func @convert({arguments}%n: index) attributes {{tile.warps = 4}} {{
      %c2 = arith.constant 2 : index
      scf.forall (%i) = (0) to (%n) step ({LANES}) {{
        %half = arith.divui %i, %c2 : index
        {body}
      }}
      return
    }}"""


def run(target, source, results, bits):
    padded = np.resize(bits, -(-len(bits) // LANES) * LANES)
    arrays = {f"y{n}": stored(np.ones_like(padded), kind) for n, (kind, _) in enumerate(results)}
    arguments = dict(x=stored(padded, source), **arrays, n=len(padded))
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        case = harness.Case("convert", folder / "convert.mlir", "convert", make=None)
        case.source.write_text(kernel(source, results))
        if target.startswith("gfx") or (target.startswith("sm_") and not harness.has_gpu(target)):
            got = harness.simulate(case, target, arguments, folder)
        else:
            harness.compile_case(case, target, folder)
            got = harness.run_object(case, folder, arguments, folder)
    return [loaded(got[f"y{n}"], kind)[: len(bits)] for n, (kind, _) in enumerate(results)]


def wrong_results(target, source, results, bits):
    for (kind, mode), got in zip(results, run(target, source, results, bits), strict=True):
        want, status = apfloat(bits, source, kind, mode)
        wrong = (status == NUMBER) & (got != want)
        if (status == NAN).any():
            wrong[status == NAN] = ~np.isnan(decode(got[status == NAN], kind))
        for at in np.flatnonzero(wrong)[:1]:
            yield (
                f"{source} to {kind}, {mode}: {wrong.sum()} of {len(bits)} wrong; "
                f"{int(bits[at]):#x} gives {int(got[at]):#x}, not {int(want[at]):#x}"
            )


def boundaries(source, result, stride=1):
    """Each of the result's numbers and each tie between them, with its neighbours and negated."""
    values = decode(every_code(result), result)
    values = np.unique(np.abs(values[np.isfinite(values)]))
    step = values[-1] if result == "f8E8M0FNU" else values[-1] - values[-2]
    values = np.append(values, values[-1] + step)
    points = np.concatenate([(values[1:] + values[:-1])[::-stride] / 2, values[::-stride]])
    real = np.dtype(f"f{width(source) // 8}")
    with np.errstate(over="ignore"):
        points = np.append(points, [0, np.finfo(real).max, np.inf]).astype(real)
    bits = points.view(f"u{real.itemsize}").astype(np.uint64)
    sign = np.uint64(1 << width(source) - 1)
    # The neighbours below zero and above infinity are NaNs.
    near = np.concatenate([bits, bits + np.uint64(1), bits - np.uint64(1)]) % sign
    return np.concatenate([near, near | sign])


def checks(every_mode):
    """Each is a name, and what gives a source's type, its results and its inputs."""
    for source in [*NARROW, *INTEGERS]:
        if width(source) <= 16:
            kinds = [*FLOATS, *(INTEGERS if source in FLOATS else [])]
            same = [k for k in FLOATS if source in FLOATS and width(k) == width(source)]
            results = [(kind, NEAREST) for kind in kinds if kind not in same]
            yield f"from_{source}", lambda s=source, r=results: (s, r, every_code(s))
    for kind in NARROW:
        yield f"f32_to_{kind}", lambda k=kind: ("f32", [(k, NEAREST)], boundaries("f32", k))
        for source in ["f32", "f64"] if every_mode else []:
            results = [(kind, mode) for mode in [NEAREST, *OTHER_MODES]]
            stride = 61 if width(kind) >= 16 else 1
            yield (
                f"modes_{source}_to_{kind}",
                lambda s=source, k=kind, r=results, n=stride: (s, r, boundaries(s, k, n)),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-t", "--target", default="vulkan1.2")
    parser.add_argument("-k", "--only", default="", help="a regular expression for the checks")
    parser.add_argument("--modes", action="store_true", help="check the other rounding modes too")
    options = parser.parse_args()
    harness.skip_without_opencl([options.target])
    chosen = [(name, make) for name, make in checks(options.modes) if re.search(options.only, name)]
    failed = 0
    for name, make in chosen:
        try:
            faults = list(wrong_results(options.target, *make()))
        except harness.Failure as failure:
            faults = [f"{name}: {failure}"]
        failed += bool(faults)
        for fault in faults:
            print("FAIL", fault, flush=True)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    sys.exit(1 if failed or not chosen else 0)


if __name__ == "__main__":
    main()
