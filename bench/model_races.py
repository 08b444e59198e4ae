#!/usr/bin/env python3
"""Races whole models against PyTorch and IREE. Both steps need torch, transformers and timm.

`compile` downloads the weights from Hugging Face, exports the models, and times tilec and IREE
compiling them. It needs torch-mlir, with tilec and iree-compile on PATH, and no GPU. `race` needs
the GPU, tilec's Python package and iree-base-runtime, and may run on another machine.
"""

import argparse
import copy
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from compile_time import measure
from models import MODELS, Model
from torch.utils._pytree import tree_leaves

BATCH, COMPILES, WARM_UP_ROUNDS, TIMED_ROUNDS = 8, 3, 10, 100
TOLERANCE = 1e-2  # Of the largest result. PyTorch's own error in f16 is a few thousandths.
# IREE leaves its PTX to the driver, so tilec is timed without ptxas too.
IREE_TARGETS = {
    "gfx942": ["--iree-hal-target-device=hip", "--iree-rocm-target=gfx942"],
    "sm_90a": ["--iree-hal-target-device=cuda", "--iree-cuda-target=sm_80"],
}

Call = Callable[[], object]


def compile_model(name: str, folder: Path) -> None:
    model, stem = MODELS[name](BATCH, torch.float16), folder.resolve() / name
    torch.save(model.module.state_dict(), f"{stem}.pt")
    stem.with_suffix(".mlir").write_text(model.as_linalg(name))
    for target, flags in IREE_TARGETS.items():
        commands = [
            ["tilec", f"{stem}.mlir", "-t", target, "-o", f"{stem}.ptx"],
            ["iree-compile", f"{stem}.mlir", *flags, "-o", f"{stem}.vmfb"],
        ]
        rounds = [[measure([one], str(folder))[0] for one in commands] for _ in range(COMPILES)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"| {name} | `{target}` | {ours:.1f} s | {theirs:.1f} s (**{theirs / ours:.1f} x**) |"
        )


def by_pytorch(model: Model) -> dict[str, Call]:
    """Images and filters have their channels last, which is cuDNN's faster layout."""
    torch.backends.cudnn.benchmark = True
    module = copy.deepcopy(model.module).to("cuda", memory_format=torch.channels_last)
    inputs = [
        x.to("cuda", memory_format=torch.channels_last) if x.ndim == 4 else x.cuda()
        for x in model.inputs
    ]
    compiled = torch.compile(module, mode="reduce-overhead")
    return {"PyTorch": lambda: module(*inputs), "`torch.compile`": lambda: compiled(*inputs)}


def by_iree(model: Model, stem: Path) -> Call:
    import iree.runtime

    device = iree.runtime.get_device("cuda")
    config = iree.runtime.Config(device=device)
    module = iree.runtime.VmModule.mmap(config.vm_instance, f"{stem}.vmfb")
    function = iree.runtime.load_vm_module(module, config)[stem.name]
    inputs = [iree.runtime.asdevicearray(device, x.numpy()) for x in model.inputs]
    return lambda: function(*inputs)


def by_tilec(model: Model, stem: Path, like: torch.Tensor) -> Call:
    import tilec

    program = tilec.load(f"{stem}.json")[stem.name]
    inputs, result = [x.cuda() for x in model.inputs], torch.full_like(like, torch.nan).half()

    def call() -> torch.Tensor:
        program(*inputs, result)
        return result

    return call


def error_of(call: Call, wanted: torch.Tensor) -> float:
    (got,) = tree_leaves(call())
    got = got if isinstance(got, torch.Tensor) else torch.tensor(got.to_host(), device="cuda")
    return float((got - wanted).abs().max() / wanted.abs().max())


def median_latencies(calls: dict[str, Call]) -> dict[str, float]:
    """By the host's clock, since IREE has a stream of its own. Each runs once in a round."""
    seconds: dict[str, list[float]] = {who: [] for who in calls}
    for turn in range(WARM_UP_ROUNDS + TIMED_ROUNDS):
        first = turn % len(calls)
        for who in [*calls][first:] + [*calls][:first]:
            start = time.perf_counter()
            calls[who]()
            torch.cuda.synchronize()
            seconds[who].append(time.perf_counter() - start)
    return {who: statistics.median(times[WARM_UP_ROUNDS:]) for who, times in seconds.items()}


def race_model(name: str, folder: Path) -> None:
    torch.set_grad_enabled(False)
    model, stem = MODELS[name](BATCH, torch.float16, download=False), folder / name
    weights = torch.load(f"{stem}.pt")
    model.module.load_state_dict({key: weights[key] for key in model.module.state_dict()})
    wide = [x.cuda().double() if x.is_floating_point() else x.cuda() for x in model.inputs]
    (wanted,) = tree_leaves(copy.deepcopy(model.module).cuda().double()(*wide))
    calls = {"tilec": by_tilec(model, stem, wanted), **by_pytorch(model)}
    calls["IREE"] = by_iree(model, stem)
    errors = {who: error_of(call, wanted) for who, call in calls.items()}
    latencies = median_latencies(calls)
    for who, seconds in latencies.items():
        ratio, wrong = seconds / latencies["tilec"], " WRONG" * (not errors[who] < TOLERANCE)
        print(
            f"| {name} | {who} | {seconds * 1e6:.0f} µs | {ratio:.2f} | {errors[who]:.1e}{wrong} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compile", "race"])
    parser.add_argument("--objects", type=Path, default=Path("objects"), metavar="DIR")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    options = parser.parse_args()
    options.objects.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    for name in options.models:
        (compile_model if options.step == "compile" else race_model)(name, options.objects)


if __name__ == "__main__":
    main()
