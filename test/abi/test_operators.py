"""One table of cases holds every host to docs/metadata.md's definition of the operators.

The hosts are tilec-run, the C launcher and examples/launch_from_json.py. Each case becomes a
precondition, which a host must find true, or must refuse if the expression has no value.
"""

import json
import math
import sys
import unittest

import numpy as np
from hosts import HERE, HostTest
from workspace import EXAMPLES, ROOT

sys.path.insert(0, str(EXAMPLES))
import launch_from_json

LEAST, MOST, NAN, INF = -(2**63), 2**63 - 1, math.nan, math.inf
NO_VALUE = dict(op="div", operands=[1, 0])

# Each row is the operands, and then the result: None where there is no value.
CASES = {
    "add": [(2, -5, -3), (MOST, 1, LEAST), (0.5, 0.25, 0.75), (INF, -INF, NAN)],
    "sub": [(2, 5, -3), (LEAST, 1, MOST), (0.5, 2.0, -1.5), (-0.0, 0.0, -0.0)],
    "mul": [(-3, 5, -15), (MOST, 2, -2), (-1.0, 0.0, -0.0), (1e300, 1e300, INF)],
    "div": [
        (7, 2, 3),
        (-7, 2, -3),
        (7, -2, -3),
        (LEAST, -1, LEAST),
        (1, 0, None),
        (7.0, 2.0, 3.5),
        (-1.0, 0.0, -INF),
        (0.0, 0.0, NAN),
    ],
    "min": [
        (-1, 1, -1),
        (MOST, MOST - 1, MOST - 1),
        (2.0, 1.0, 1.0),
        (0.0, -0.0, -0.0),
        (-0.0, 0.0, -0.0),
        (1.0, NAN, NAN),
        (NAN, 1.0, NAN),
    ],
    "max": [
        (-1, 1, 1),
        (MOST - 1, MOST, MOST),
        (1.0, 2.0, 2.0),
        (0.0, -0.0, 0.0),
        (-0.0, 0.0, 0.0),
        (1.0, NAN, NAN),
        (NAN, 1.0, NAN),
    ],
    "eq": [(3, 3, 1), (MOST, MOST - 1, 0), (0.0, -0.0, 1), (NAN, NAN, 0)],
    "lt": [(-1, 0, 1), (0, 0, 0), (-0.0, 0.0, 0), (1.0, 2.0, 1), (NAN, 1.0, 0)],
    "le": [(0, 0, 1), (0, -1, 0), (0.0, -0.0, 1), (2.0, 1.0, 0), (NAN, 1.0, 0)],
    "rem": [(7, 3, 1), (-7, 3, -1), (7, -3, 1), (LEAST, -1, 0), (1, 0, None)],
    "ceil_div": [(7, 2, 4), (-7, 2, -3), (-7, -2, 4), (6, 2, 3), (LEAST, -1, LEAST), (1, 0, None)],
    "floor_div": [(7, 2, 3), (-7, 2, -4), (7, -2, -4), (-6, 2, -3), (1, 0, None)],
    "div_unsigned": [(-1, 2, MOST), (5, -1, 0), (1, 0, None)],
    "rem_unsigned": [(-1, 16, 15), (5, -1, 5), (1, 0, None)],
    "lt_unsigned": [(-1, 0, 0), (0, -1, 1), (4, 4, 0)],
    "and": [(12, 10, 8), (-1, 5, 5)],
    "or": [(12, 10, 14), (-2, 1, -1)],
    "xor": [(12, 10, 6), (-1, 5, -6)],
    "shift_left": [(3, 2, 12), (3, 63, LEAST), (1, 64, None), (1, -1, None)],
    "shift_right": [(12, 2, 3), (-8, 63, -1), (1, 64, None), (1, -1, None)],
    "shift_right_unsigned": [(-8, 62, 3), (-8, 0, -8), (1, 64, None)],
    "sign_extend": [(0x180, 8, -128), (1, 1, -1), (-5, 64, -5), (1, 0, None), (1, 65, None)],
    "select": [(2, 5, 6, 5), (0, 0.5, 1.5, 1.5), (0, NO_VALUE, 7, 7), (1, NO_VALUE, 7, None)],
    "to_float": [(-3, -3.0), (2**53 + 1, 2.0**53)],
    "to_integer": [(-2.9, -2), (-(2.0**63), LEAST), (2.0**63, None), (NAN, None)],
    "round_to_f32": [(0.1, 0.10000000149011612), (1e39, INF), (-1e-50, -0.0)],
}


def apply(op, *operands):
    trees = [dict(op="float", value=repr(x)) if isinstance(x, float) else x for x in operands]
    return dict(op=op, operands=trees)


def gives(tree, result):
    """A condition that tells NaNs, and the two zeros, apart."""
    if math.isnan(result):
        return apply("xor", apply("eq", tree, tree), 1)
    if isinstance(result, float) and result == 0:
        return apply("eq", apply("div", 1.0, tree), math.copysign(INF, result))
    return apply("eq", tree, result)


def preconditions():
    """Those that hold, and those that a host must refuse."""
    true, refused = [], [dict(condition=gives(apply("add", 1, 1), 3), message="a wrong sum")]
    for op, rows in CASES.items():
        for *operands, result in rows:
            tree, message = apply(op, *operands), f"{op} of {operands}"
            if result is None:  # Any value at all would make this true.
                refused.append(dict(condition=apply("or", tree, 1), message=message))
            else:
                true.append(dict(condition=gives(tree, result), message=message))
    return true, refused


class OperatorsTest(HostTest):
    def setUp(self):
        """The kernel k0 has all the true preconditions, and each later one has one to refuse."""
        super().setUp()
        (kernel,) = self.compile(HERE / "marks.mlir", "vulkan1.2")
        true, refused = preconditions()
        self.messages = [one["message"] for one in refused]
        self.kernels = [
            kernel | dict(name=f"k{number}", preconditions=own)
            for number, own in enumerate([true, *([one] for one in refused)])
        ]
        metadata = json.loads((self.folder / "k.json").read_text())
        self.write("k.json", json.dumps(metadata | dict(kernels=self.kernels)))

    def test_the_cases_cover_the_schema(self):
        schema = json.loads((ROOT / "docs" / "metadata.schema.json").read_text())
        named = set()
        for form in schema["$defs"]["operation"]["oneOf"]:
            if "operands" in form.get("properties", {}):
                op = form["properties"]["op"]
                named |= set(op.get("enum") or [op["const"]])
        self.assertEqual(named, set(CASES))

    def test_tilec_run(self):
        command = ["tilec-run", "k.json", *self.put(x=np.zeros(4, "i4")), "--kernel"]
        self.call(*command, "k0")
        for number, message in enumerate(self.messages, 1):
            self.assertIn(message, self.call(*command, f"k{number}", status=1).stderr)

    def test_the_c_launcher(self):
        self.call("tilec-link", "k.json", "-o", "kernels.h")
        body = "const kernels_i32_1d x = kernels_i32_1d_dense(0, 0);\nTRY(load());\n"
        body += "".join(
            f"puts(kernels_{k['name']}(handle, stream, x).message);" for k in self.kernels
        )
        refusals = [f"k{number}: {message}" for number, message in enumerate(self.messages, 1)]
        self.assertEqual(self.runBody("vulkan", body), ["done", *refusals])

    def test_the_python_example(self):
        refusals = [launch_from_json.refusal(kernel, {}) for kernel in self.kernels]
        self.assertEqual(refusals, [None, *self.messages])


if __name__ == "__main__":
    unittest.main()
