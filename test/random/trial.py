"""A folder that holds one kernel, its inputs and its right outputs, and the checks made on it."""

import json
import shlex

import numpy as np
from programs import Failure, call


def write(folder, text, arguments, wanted):
    (folder / "kernel.mlir").write_text(text)
    words, floats = [], {}
    for a in arguments:
        x = a.value
        if not isinstance(x, np.ndarray):
            words.append(f"{a.name}={x}")
            continue
        np.save(folder / f"{a.name}.npy", x.base if x.ndim else x)
        np.save(folder / f"{a.name}.want.npy", wanted[a.name])
        offset = (x.ctypes.data - x.base.ctypes.data) // x.itemsize
        lists = ("x".join(map(str, n)) for n in (x.shape, (s // x.itemsize for s in x.strides)))
        words.append(f"{a.name}={a.name}.npy" + (f":{offset}:{':'.join(lists)}" if x.ndim else ""))
        floats[a.name] = a.element.is_float
    (folder / "trial.json").write_text(json.dumps(dict(arguments=words, is_float=floats)))


def compare(name, got, want, is_float):
    got = got.view(want.dtype)
    got_bits, want_bits = (x.view(f"u{x.itemsize}").reshape(-1) for x in (got, want))
    wrong = got_bits != want_bits
    if is_float:  # the sign of a zero depends on the order of a sum
        wrong &= (got_bits | want_bits) << got_bits.dtype.type(1) != 0
    if wrong.any():
        at = tuple(map(int, np.unravel_index(wrong.argmax(), want.shape)))
        count = f"{wrong.sum()} of {wrong.size} wrong"
        raise Failure(f"{name}: {count}, first at {at}: {got[at]}, not {want[at]}")


def logged(folder, name, *command):
    (folder / f"{name}.sh").write_text(shlex.join(command) + "\n")
    call(*command, folder=folder)


def compile_for(folder, target, flags):
    suffix = "ptx" if target.startswith("sm_") else "hsaco" if target.startswith("gfx") else "spv"
    command = ["tilec", "kernel.mlir", "-t", target, *flags, "-o", f"{target}.{suffix}"]
    logged(folder, f"{target}.compile", *command)
    if target.startswith("vulkan"):  # lavapipe runs some modules that are not valid
        call("spirv-val", "--target-env", target, command[-1], folder=folder)


def run_and_compare(folder, target, *command):
    trial = json.loads((folder / "trial.json").read_text())
    saves = [f"--save={name}={name}.got.npy" for name in trial["is_float"]]
    logged(folder, target, *command, *trial["arguments"], *saves)
    for name, is_float in trial["is_float"].items():
        got, want = (np.load(folder / f"{name}.{kind}.npy") for kind in ("got", "want"))
        compare(name, got, want, is_float)


def launch(folder, target):
    run_and_compare(folder, target, "tilec-run", f"{target}.json")


def check(folder, target, flags):
    if target.startswith(("sm_", "gfx")):
        run_and_compare(folder, target, "tilec-sim", "kernel.mlir", "-t", target, *flags)
    else:
        compile_for(folder, target, flags)
        launch(folder, target)
