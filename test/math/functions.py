"""Each `math` op on floats, with its reference in long double and the arguments that try it."""

import ctypes
import dataclasses
from collections.abc import Callable

import inputs
import numpy as np
from formats import Real


class LongDouble(ctypes.c_longdouble):
    """ctypes would round a result of the base class to a Python float."""


def from_libm(name):
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.restype = LongDouble

    def reference(*columns):
        function.argtypes = [ctypes.c_longdouble] * len(columns)
        rows = zip(*(column.astype(np.float64).tolist() for column in columns), strict=True)
        return np.frombuffer(b"".join(bytes(function(*row)) for row in rows), Real)

    return reference


def power(x, y):
    """C's rules for 1 and 0 hold for any NaN here, since a conversion makes it quiet."""
    return np.where((x == 1) | (y == 0), 1, np.power(x, y))


def round_away(x):
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


@dataclasses.dataclass
class Function:
    name: str  # as in the table of bounds
    reference: Callable | None
    arguments: Callable = inputs.singles
    body: str = ""  # computes %r from %x0 and on. TILE is their type, and LANES its size.

    def text(self, arity):
        operands = ", ".join(f"%x{n}" for n in range(arity))
        return self.body or f"%r = math.{self.name} {operands} : TILE"

    def right_values(self, f, columns):
        if self.name == "isnormal":
            return (np.isfinite(columns[0]) & (np.abs(columns[0]) >= f.least_normal)).astype(Real)
        return self.reference(*columns).astype(Real)


def predicate(name, reference):
    body = f"%p = math.{name} %x0 : TILE\n%r = arith.uitofp %p : vector<LANESxi1> to TILE"
    return Function(name, reference, body=body)


SAME_IN_NUMPY = "ceil floor trunc sqrt cbrt exp exp2 expm1 log log2 log10 log1p"
PERIODIC_AND_HYPERBOLIC = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]

FUNCTIONS = [
    *(Function(name, getattr(np, name)) for name in SAME_IN_NUMPY.split()),
    *(Function(name, getattr(np, name)) for name in PERIODIC_AND_HYPERBOLIC),
    *(Function(f"a{name}", getattr(np, f"arc{name}")) for name in PERIODIC_AND_HYPERBOLIC),
    *(predicate(name, getattr(np, name)) for name in ("isnan", "isinf", "isfinite")),
    predicate("isnormal", None),
    Function("absf", np.abs),
    Function("round", round_away),
    Function("roundeven", np.rint),
    Function("rsqrt", lambda x: 1 / np.sqrt(x)),
    Function("erf", from_libm("erfl")),
    Function("erfc", from_libm("erfcl")),
    Function("sincos", np.sin, body="%r, %unused = math.sincos %x0 : TILE"),
    Function("sincos", np.cos, body="%unused, %r = math.sincos %x0 : TILE"),
    Function("copysign", np.copysign, inputs.pairs),
    Function("atan2", np.arctan2, inputs.pairs),
    Function("powf", power, inputs.powers),
    Function(
        "fpowi", power, inputs.whole_powers, "%r = math.fpowi %x0, %x1 : TILE, vector<LANESxi32>"
    ),
    Function("fma", from_libm("fmal"), inputs.cancelling),
    Function("clampf", np.clip, inputs.clamps, "%r = math.clampf %x0 to [%x1, %x2] : TILE"),
    Function("arith.divf", np.divide, inputs.pairs, "%r = arith.divf %x0, %x1 : TILE"),
    Function("arith.remf", np.fmod, inputs.pairs, "%r = arith.remf %x0, %x1 : TILE"),
]
