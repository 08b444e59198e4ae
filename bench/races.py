"""The races: their data, their right answers and their entrants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import triton
import triton_peers
from launcher import Launch, LaunchError
from timing import Entrant, is_right, report
from workloads import COLUMNS, ROWS, Variant

EPS = 1e-5


@dataclass(frozen=True)
class Race:
    title: str
    work: float
    unit: str
    arguments: dict[str, torch.Tensor | float]  # by the names in the kernel's source
    output: torch.Tensor
    wanted: torch.Tensor
    baseline: Entrant
    baseline_wanted: torch.Tensor
    peers: list[Entrant]


def random(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device="cuda", dtype=torch.float16)


def matmul(m: int, n: int, k: int) -> Race:
    a, b, c = random(m, k), random(k, n), random(m, n)
    wanted = a.float() @ b.float()
    return Race(
        title=f"matmul {m} x {n} x {k}, f16",
        work=2 * m * n * k / 1e12,
        unit="TFLOP/s",
        arguments={"a": a, "b": b, "c": c},
        output=c,
        wanted=wanted,
        baseline=Entrant("cuBLAS", "", lambda: torch.mm(a, b, out=c)),
        baseline_wanted=wanted,
        peers=triton_peers.matmul(a, b, c),
    )


def against_a_copy(
    name: str,
    x: torch.Tensor,
    y: torch.Tensor,
    others: dict[str, torch.Tensor | float],
    wanted: torch.Tensor,
    peers: list[Entrant],
) -> Race:
    return Race(
        title=f"{name} {ROWS} x {COLUMNS}, f16",
        work=(x.nbytes + y.nbytes) / 1e9,
        unit="GB/s",
        arguments={"x": x, "y": y, **others},
        output=y,
        wanted=wanted,
        baseline=Entrant("copy", "", lambda: y.copy_(x)),
        baseline_wanted=x.float(),
        peers=peers,
    )


def softmax() -> Race:
    x, y = random(ROWS, COLUMNS), random(ROWS, COLUMNS)
    peers = [
        Entrant("PyTorch", "", lambda: torch.softmax(x, 1)),
        *triton_peers.by_rows(triton_peers.softmax_kernel, x, y),
    ]
    return against_a_copy("softmax", x, y, {}, torch.softmax(x.float(), 1), peers)


def rmsnorm() -> Race:
    x, gain, y = random(ROWS, COLUMNS), random(COLUMNS), random(ROWS, COLUMNS)
    wanted = x.float() * torch.rsqrt(x.float().square().mean(1, keepdim=True) + EPS) * gain.float()
    peers = [
        Entrant("PyTorch", "", lambda: torch.nn.functional.rms_norm(x, [COLUMNS], gain, EPS)),
        *triton_peers.by_rows(triton_peers.rmsnorm_kernel, x, gain, y, EPS),
    ]
    return against_a_copy("RMS norm", x, y, {"gain": gain, "eps": EPS}, wanted, peers)


def run_race(race: Race, variants: list[Variant], folder: Path, each: bool) -> bool:
    """An entrant that cannot start, or is wrong, is named and left out, and fails the race."""
    entrants = list(race.peers)
    for variant in variants:
        try:
            launch = Launch(variant.object_path(folder).with_suffix(".json"), race.arguments)
            contender = f"tilec {variant.target}"
            entrants.append(Entrant(contender, variant.label.partition("-")[2], launch))
        except (LaunchError, OSError) as error:
            print(f"FAILED tilec {variant.label}: {error}", flush=True)
    if not is_right(race.baseline, race.output, race.baseline_wanted):
        return False
    right = [entrant for entrant in entrants if is_right(entrant, race.output, race.wanted)]
    report(race.title, race.work, race.unit, [race.baseline, *right], each)
    return len(right) == len(race.peers) + len(variants)


def run_races(
    variants: list[Variant], folder: Path, shapes: list[tuple[int, int, int]], each: bool
) -> list[bool]:
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, Triton {triton.__version__}")
    makers: dict[str, list[Callable[[], Race]]] = {
        "matmul": [partial(matmul, *shape) for shape in shapes],
        "softmax": [softmax],
        "rmsnorm": [rmsnorm],
    }
    passed = []
    for kernel in dict.fromkeys(variant.kernel for variant in variants):
        own = [variant for variant in variants if variant.kernel == kernel]
        passed += [run_race(make(), own, folder, each) for make in makers[kernel]]
    return passed
