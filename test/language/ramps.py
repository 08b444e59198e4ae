#!/usr/bin/env python3
"""Comparisons of evenly rising tiles, as in masks, also where they wrap. Run with --help."""

import itertools
import pathlib
import tempfile

import numpy as np
from cases import harness

ROWS, COLUMNS = 8, 256
ORDERS = dict(lt=np.less, le=np.less_equal, gt=np.greater, ge=np.greater_equal)
TILE = f"{ROWS}x{COLUMNS}"
# The ramp is start + slope x column, and each row has a bound.
KERNEL = """!tile = vector<{tile}x{t}>
!out = memref<?x{tile}xi8>
func.func @ramps(%bounds: memref<{rows}x{t}>, %start: {narrow}, %out: !out)
    attributes {{tile.warps = 1}} {{
  %c0 = arith.constant 0 : index
  %slope = arith.constant dense<{slope}> : !tile
  %most = arith.constant dense<77> : !tile
  scf.forall (%i) in (1) {{
    %step = vector.step : vector<{columns}xindex>
    %line = arith.index_cast %step : vector<{columns}xindex> to vector<{columns}x{t}>
    %columns = vector.broadcast %line : vector<{columns}x{t}> to !tile
    %rises = arith.muli %columns, %slope : !tile
    %first = arith.{widen} %start : {narrow} to {t}
    %firsts = vector.broadcast %first : {t} to !tile
    %ramp = arith.addi %firsts, %rises : !tile
    %each = vector.load %bounds[%c0] : memref<{rows}x{t}>, vector<{rows}x{t}>
    %column = vector.shape_cast %each : vector<{rows}x{t}> to vector<{rows}x1x{t}>
    %bound = vector.broadcast %column : vector<{rows}x1x{t}> to !tile
    {body}
  }}
  return
}}
"""


def written(number):
    return f"""%bytes{number} = arith.extui %t{number} : vector<{TILE}xi1> to vector<{TILE}xi8>
    %at{number} = arith.constant {number} : index
    vector.transfer_write %bytes{number}, %out[%at{number}, %c0, %c0] : vector<{TILE}xi8>, !out"""


def case(folder, bits, start, slope, narrow=None):
    """A start of a `narrow` type shows the compiler that the ramp does not wrap."""
    kind, limits = f"i{bits // 8}", np.iinfo(f"i{bits // 8}")
    ramp = np.array(start, kind) + np.arange(COLUMNS, dtype=kind) * np.array(slope, kind)
    near = ramp[[0, 0, 100, -1]] + np.array([0, -1, 0, 1], kind)
    bounds = np.array([limits.min, limits.max, 0, -1, *near], kind)
    lines, wanted = [], []
    for sign, order, side in itertools.product("su", ORDERS, (1, -1)):
        operands = ", ".join(["%ramp", "%bound"][::side])
        lines.append(f"%t{len(wanted)} = arith.cmpi {sign}{order}, {operands} : !tile")
        pair = [x if sign == "s" else x.view(f"u{bits // 8}") for x in (ramp, bounds[:, None])]
        wanted.append(ORDERS[order](*pair[::side]))
    lines.append("%size = math.absi %ramp : !tile")
    for order, test in ORDERS.items():
        lines.append(f"%t{len(wanted)} = arith.cmpi s{order}, %size, %bound : !tile")
        wanted.append(test(np.abs(ramp), bounds[:, None]))
    lines.append("%small = arith.cmpi sle, %ramp, %most : !tile")
    lines.append(f"%t{len(wanted)} = arith.andi %t0, %small : vector<{TILE}xi1>")
    wanted.append(wanted[0] & (ramp <= 77))

    name = f"i{bits}_{start}_{slope}_{narrow}"
    source = folder / f"{name}.mlir"
    body = "\n    ".join([*lines, *map(written, range(len(wanted)))])
    types = dict(t=f"i{bits}", narrow=narrow or f"i{bits}", widen="extsi" if narrow else "bitcast")
    sizes = dict(tile=TILE, rows=ROWS, columns=COLUMNS)
    source.write_text(KERNEL.format(body=body, slope=slope, **types, **sizes))
    out = np.int8(wanted)
    arguments = dict(bounds=bounds, start=start, out=harness.poison(out.shape, np.int8))
    return harness.Case(name, source, "ramps", lambda _: (arguments, dict(out=out)), tolerance=0)


def all_cases(folder):
    for bits in 32, 64:
        yield case(folder, bits, -100, 1, "i16")
        yield case(folder, bits, 900, -7, "i16")
        yield case(folder, bits, 2 ** (bits - 1) - 99, 3)
        yield case(folder, bits, -5, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        harness.main(list(all_cases(pathlib.Path(scratch))))
