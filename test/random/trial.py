"""A folder that holds one kernel, its inputs and its right outputs, and the checks made on it."""

import json
import shlex

import numpy as np
from programs import SECONDS, Failure, call


def write(folder, text, arguments, wanted=None):
    (folder / "kernel.mlir").write_text(text)
    words, floats = [], {}
    for a in arguments:
        x = a.value
        if not isinstance(x, np.ndarray):
            words.append(f"{a.name}={x}")
            continue
        np.save(folder / f"{a.name}.npy", x.base if x.ndim else x)
        if wanted:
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


def logged(folder, name, *command, seconds=SECONDS):
    (folder / f"{name}.sh").write_text(shlex.join(command) + "\n")
    return call(*command, folder=folder, seconds=seconds)


def compile_for(folder, target, flags):
    suffix = "ptx" if target.startswith("sm_") else "hsaco" if target.startswith("gfx") else "spv"
    command = ["tilec", "kernel.mlir", "-t", target, *flags, "-o", f"{target}.{suffix}"]
    logged(folder, f"{target}.compile", *command)
    if target.startswith("vulkan"):  # lavapipe runs some modules that are not valid
        environment = target if target == "vulkan1.2" else "vulkan1.3"
        call("spirv-val", "--target-env", environment, command[-1], folder=folder)


def run(folder, label, *command, seconds=SECONDS):
    """Each memref after the command, by name. `label` names the files that this leaves."""
    trial = json.loads((folder / "trial.json").read_text())
    files = {name: f"{name}.{label}.npy" for name in trial["is_float"]}
    saves = [f"--save={name}={file}" for name, file in files.items()]
    words = [*command, *trial["arguments"], *saves, "--print-entry"]
    (folder / f"{label}.entry").write_text(logged(folder, label, *words, seconds=seconds))
    return {name: np.load(folder / file) for name, file in files.items()}


def entries_taken(folder):
    """The symbol that each run launched."""
    return [path.read_text().strip() for path in folder.glob("*.entry")]


def run_and_compare(folder, target, *command):
    floats = json.loads((folder / "trial.json").read_text())["is_float"]
    for name, got in run(folder, target, *command).items():
        compare(name, got, np.load(folder / f"{name}.want.npy"), floats[name])


def is_simulated(target):
    return target.startswith(("sm_", "gfx"))


def launch(folder, target):
    run_and_compare(folder, target, "tilec-run", f"{target}.json")


def check(folder, target, flags):
    if is_simulated(target):
        run_and_compare(folder, target, "tilec-sim", "kernel.mlir", "-t", target, *flags)
    else:
        compile_for(folder, target, flags)
        launch(folder, target)
