"""Turns a call of a kernel or program into dispatches, knowing only what docs/metadata.md says."""

import dataclasses

import numpy as np
from code_object import CannotRun
from device_memory import POISON
from harness import Failure, to_bf16
from launch_from_json import OPERATORS, signed

PROCESSORS = 4  # few, so that a persistent block takes several tiles
FLOATS = dict(f16=np.float16, f32=np.float32, f64=np.float64, bf16=to_bf16)


@dataclasses.dataclass
class Dispatch:
    symbol: str
    grid: list[int]
    block: list[int]
    dynamic_lds_bytes: int
    parameters: bytes


def axes(text):
    return [*map(int, (text or "1").split(",")), 1, 1][:3]


def integer_bits(kind):
    return 64 if kind == "index" else int(kind.lstrip("sui"))


class Call:
    """A kernel or program of the metadata, with its arguments. Arrays are in device memory."""

    def __init__(self, callee, values, grid=None, block=None):
        self.callee, self.values = callee, values
        self.declared = {argument["name"]: argument for argument in callee["arguments"]}
        self.axes = dict(grid=axes(grid), block=axes(block))

    def scalar(self, name):
        kind, value = self.declared[name]["type"], self.values[name]
        if kind == "bf16":
            return float((to_bf16([float(value)]).astype(np.uint32) << 16).view(np.float32)[0])
        if kind in FLOATS:
            return float(FLOATS[kind](value))
        if kind[0] not in "sui":
            raise CannotRun(f"a scalar argument of type {kind}")
        return int(value) & 1 if kind == "i1" else signed(value, integer_bits(kind))

    def fact(self, kind, subject):
        if kind == "processors":
            return PROCESSORS
        if kind in self.axes:
            return self.axes[kind][subject["dimension"]]
        name = subject["argument"]
        if kind in ("value", "scalar"):
            return self.scalar(name)
        x, offset = self.values[name], self.declared[name].get("offset") or 0
        if kind == "size":
            return x.shape[subject["dimension"]]
        if kind == "stride":
            return x.strides[subject["dimension"]] // x.itemsize
        address = x.ctypes.data
        return dict(address=address, offset=offset, pointer=address - offset * x.itemsize)[kind]

    def evaluate(self, tree):
        if isinstance(tree, int):
            return tree
        op, operands = tree["op"], tree.get("operands")
        if not operands:
            return float(tree["value"]) if op == "float" else self.fact(op, tree)
        if op == "select":
            return self.evaluate(operands[1 if self.evaluate(operands[0]) else 2])
        with np.errstate(all="ignore"):
            result = OPERATORS[op](*map(self.evaluate, operands))
        return float(result) if isinstance(result, float) else signed(result)

    def refusal(self):
        for precondition in self.callee["preconditions"]:
            try:
                holds = self.evaluate(precondition["condition"])
            except ArithmeticError:
                holds = False
            if not holds:
                return precondition["message"]
        return None

    def pack(self, parameters):
        packed = bytearray(max((p["offset"] + p["size"] for p in parameters), default=0))
        for parameter in parameters:
            at, size = parameter["offset"], parameter["size"]
            if parameter["kind"] == "state":
                data = self.pack(parameter["fields"]).ljust(size, b"\0")
            elif isinstance(value := self.fact(parameter["kind"], parameter), float):
                data = FLOATS[self.declared[parameter["argument"]]["type"]]([value]).tobytes()
            else:
                data = (value % 256**size).to_bytes(size, "little")
            packed[at : at + size] = data
        return bytes(packed)

    def dispatch(self):
        kernel = self.callee
        return Dispatch(
            kernel["symbol"],
            [self.evaluate(blocks) for blocks in kernel["grid"]],
            kernel["block"] if any(kernel["block"]) else self.axes["block"],
            self.evaluate(kernel["dynamic_shared_bytes"]),
            self.pack(kernel["parameters"]),
        )


def first_that_accepts(kernels, values, grid=None, block=None):
    for kernel in kernels:
        for entry in [*kernel.get("variants", []), kernel]:
            call = Call(entry, values, grid, block)
            if (refusal := call.refusal()) is None:
                return call.dispatch()
    raise Failure(f"the launch was refused: {refusal}")


def element_bytes(kind):
    bits = 64 if kind == "index" else int(kind.lstrip("bfsuit").split("E")[0])
    return -(-bits // 8)


def steps(program, kernels, values, constants, memory):
    size = Call(program, values).evaluate(program.get("workspace_bytes", 0))
    workspace = memory.allocate(bytes([POISON]) * size)
    pools = dict(workspace=workspace, constants=memory.allocate(constants))
    call = Call(program, dict(workspace=workspace) | values)
    if (refusal := call.refusal()) is not None:
        raise Failure(f"the launch was refused: {refusal}")

    def value(given, declared):
        if given["kind"] == "argument":
            return values[given["argument"]]
        if given["kind"] == "value":
            return call.evaluate(given["value"])
        shape = [call.evaluate(size) for size in given["sizes"]]
        element = f"u{element_bytes(declared['type'])}"
        return np.ndarray(shape, element, pools[given["kind"]], call.evaluate(given["byte_offset"]))

    for step in program["steps"]:
        if call.evaluate(step.get("when", 1)):
            choices = [kernels[name] for name in step["kernels"]]
            pairs = zip(step["arguments"], choices[0]["arguments"], strict=True)
            yield first_that_accepts(choices, {d["name"]: value(g, d) for g, d in pairs})


def dispatches_of(case, metadata, folder, values, memory):
    kernels = {kernel["name"]: kernel for kernel in metadata["kernels"]}
    for program in metadata.get("programs", []):
        if program["name"] == case.kernel:
            file = metadata.get("constants")
            constants = (folder / file).read_bytes() if file else b""
            return list(steps(program, kernels, values, constants, memory))
    return [first_that_accepts([kernels[case.kernel]], values, case.grid, case.block)]
