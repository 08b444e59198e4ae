"""Runs the races."""

from functools import partial
from pathlib import Path

import tilec
import torch
import triton
from draft_races import DRAFT_RACES
from program_races import PROGRAM_RACES
from races import RACES, Race
from report import Json
from stream_races import STREAM_RACES
from timing import Entrant, is_right, median_seconds
from type_races import TYPE_RACES
from workloads import WORKLOADS, Variant


def bind(step: Variant, race: Race, folder: Path) -> partial[None]:
    kernel = tilec.load(step.object_path(folder).with_suffix(".json"))[step.kernel]
    names = [argument["name"] for argument in kernel.arguments if argument["name"] != "workspace"]
    return partial(kernel, *(race.arguments[name] for name in names))


def entrant_for(variant: Variant, race: Race, folder: Path) -> Entrant:
    kernels = [bind(step, race, folder) for step in variant.steps]

    def launch() -> None:
        race.before()
        for kernel in kernels:
            kernel()
        race.after()

    launch()  # A kernel's preconditions are checked only when it is called.
    return Entrant(variant.contender, variant.label, launch)


def run_race(race: Race, variants: list[Variant], folder: Path, each: bool) -> Json:
    """An entrant that cannot start, or is wrong, is named and left out, and fails the race."""
    entrants = list(race.peers)
    for variant in variants:
        try:
            entrants.append(entrant_for(variant, race, folder))
        except tilec.Error as error:
            print(f"FAILED tilec {variant.label}: {error}", flush=True)
    right = [
        e
        for e in entrants
        if is_right(e, race.output, race.exceptions.get(e.contender, race.wanted))
    ]
    seconds = median_seconds(right)

    print(f"\n{race.title}")
    best: dict[str, Json] = {}
    for contender in dict.fromkeys(entrant.contender for entrant in right):
        own = sorted((e for e in right if e.contender == contender), key=lambda e: seconds[e.name])
        speeds = [race.work / seconds[entrant.name] for entrant in own]
        best[contender] = {"speed": speeds[0], "configuration": own[0].configuration}
        peer = next(iter(best))
        for entrant, speed in zip(own if each else own[:1], speeds, strict=False):
            ratio = speed / best[peer]["speed"]
            print(f"  {entrant.name:<56}{speed:5.0f} {race.unit}  {ratio:.3f} x {peer}", flush=True)
    complete = len(right) == len(race.peers) + len(variants)
    return {"title": race.title, "unit": race.unit, "complete": complete, "best": best}


def run_races(workloads: list[str], folder: Path, each: bool) -> Json:
    torch.manual_seed(0)
    setting = (
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}, Triton {triton.__version__}"
    )
    print(setting)
    races = [
        {"workload": name, **run_race(make(), WORKLOADS[name], folder, each)}
        for name in workloads
        for make in (RACES | DRAFT_RACES | TYPE_RACES | STREAM_RACES | PROGRAM_RACES)[name]
    ]
    return {"setting": setting, "races": races}
