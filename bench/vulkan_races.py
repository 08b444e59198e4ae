"""Races the examples, through Vulkan, against CUDA's libraries on the same GPU.

    python3 bench/vulkan_races.py [-t TARGET]

`tilec-run --bench` times each kernel, by the device's clock, between two timings of its peer. It
flushes no cache.
"""

import argparse
import pathlib
import re
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import races
import torch
import type_races
from races import Race
from timing import Entrant, is_right, median_seconds

EXAMPLES = pathlib.Path(__file__).parent.parent / "examples"


def softmax() -> Race:
    x, y = races.random(32768, 4096), races.random(32768, 4096)
    copy = Entrant("a copy", "", lambda: y.copy_(x))
    arguments: races.Arguments = {"x": x, "y": y}
    return Race("softmax", 2e-9 * x.nbytes, "GB/s", arguments, y, x.double().softmax(1), [copy])


# Each has only the definitions that its problem needs.
RACES: list[tuple[str, list[str], Callable[[], Race]]] = [
    ("matmul", [], partial(races.matmul, "matmul", (4096, 4096, 4096))),
    ("attention", [], partial(races.attention, 64, causal=False, heads=32)),
    ("attention", ["-DD=128"], partial(races.attention, 128, causal=False, heads=32)),
    ("w4a16", [], partial(type_races.w4a16, 16, 28672, 8192)),
    ("softmax", ["-DBN=4096"], softmax),
]


def seconds_by_tilec(metadata: pathlib.Path, race: Race) -> float | None:
    """None if the result is wrong."""
    words: list[str] = []
    for name, value in race.arguments.items():
        if isinstance(value, torch.Tensor):
            np.save(metadata.with_name(name), value.cpu().numpy())
            words += ["--save", f"{name}=result.npy"] * (value is race.output)
        words.append(f"{name}={name}.npy" if isinstance(value, torch.Tensor) else f"{name}={value}")
    command = ["tilec-run", metadata.name, *words, "--bench"]
    said = subprocess.check_output(command, cwd=metadata.parent, text=True)
    result = torch.from_numpy(np.load(metadata.with_name("result.npy"))).cuda()
    if not is_right(Entrant("tilec", "", lambda: result), race.output, race.wanted):
        return None
    return float(re.findall(r"median ([\d.]+) us", said)[0]) / 1e6


def main(target: str) -> None:
    for source, defines, make in RACES:
        race = make()
        peer = race.peers[0]
        with tempfile.TemporaryDirectory() as scratch:
            spirv = pathlib.Path(scratch, "kernel.spv")
            command = ["tilec", f"{EXAMPLES / source}.mlir", "-t", target, *defines]
            subprocess.run([*command, "-o", spirv], check=True)
            before = median_seconds([peer])[peer.name]
            ours = seconds_by_tilec(spirv.with_suffix(".json"), race)
            theirs = min(before, median_seconds([peer])[peer.name])
        if ours:
            rate = f"{race.work / ours:.0f} {race.unit}"
            print(f"{race.title}: {rate}, {theirs / ours:.2f} x {peer.name}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("-t", "--target", default="vulkan-nvidia")
    main(parser.parse_args().target)
