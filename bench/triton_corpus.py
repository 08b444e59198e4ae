"""Compares tilec with Triton on other people's kernels, each from the IR that Triton made of it.

    python3 bench/triton_corpus.py check FOLDER...  # the first launch of each kernel of each script
    python3 bench/triton_corpus.py race FOLDER      # the calls that triton_calls.py lists

FOLDER holds scripts that launch Triton kernels when they run, as TritonBench's do, or tests for
pytest, of which each runs on its first parameters. It needs a GPU, PyTorch, Triton and the tilec
package. An autotuned kernel gets its first configuration in a check, and its best in a race.
"""

import argparse
import collections
import contextlib
import importlib
import io
import multiprocessing
import os
import pathlib
import runpy
import signal
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import tilec
import torch
import triton
from timing import Entrant, median_seconds
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_calls import CALLS

TARGET = "sm_90a"
# As a share of a tensor's largest value. Triton cuts an f32 to TF32, and tilec rounds it.
TOLERANCES = {torch.bfloat16: 2e-2, torch.float16: 4e-3, torch.float32: 1e-4, torch.float64: 1e-9}
TF32_TOLERANCE = 5e-3
SECONDS_PER_SCRIPT = 60
STEADY_RUNS = 5


def flattened(value: Any, kind: Any = "") -> list[Any]:
    """An argument as the IR takes it: none for a constant, and several for a tuple."""
    if isinstance(value, TensorDescriptor):
        return [value.base, *value.shape, *value.strides]
    if isinstance(value, tuple):
        kinds = kind if isinstance(kind, tuple) else [kind] * len(value)
        return [x for part, own in zip(value, kinds, strict=True) for x in flattened(part, own)]
    return [] if kind == "constexpr" else [value]


def tensors_among(values: Iterable[Any]) -> list[torch.Tensor]:
    plain = (x.base if isinstance(x, triton.TensorWrapper) else x for x in flattened(tuple(values)))
    return [x for x in plain if isinstance(x, torch.Tensor)]


@dataclass
class Launch:
    """One that Triton has made."""

    compiled: Any
    grid: tuple[int, ...]
    arguments: list[Any]  # Without the constants.
    before: list[tuple[torch.UntypedStorage, torch.UntypedStorage]]  # Each with a copy.
    by_triton: Callable[[], None]

    def outputs_of(self, run: Callable[[], None]) -> list[torch.Tensor]:
        for storage, copy in self.before:
            storage.copy_(copy)
        run()
        return [x.detach().clone() for x in tensors_among(self.arguments)]

    def by_tilec(self) -> Callable[[], None]:
        (kernel,) = tilec.compile(text=self.compiled.asm["ttir"], target=TARGET, ptxas=ptxas())
        sized = kernel.over(self.grid)
        return lambda: sized(*self.arguments)

    def difference(self, run: Callable[[], None]) -> str | None:
        """How the results of `run` differ from Triton's, which the tensors are left with."""
        got, wanted = self.outputs_of(run), self.outputs_of(self.by_triton)
        has_dot = "tt.dot" in self.compiled.asm["ttir"]
        for number, (x, y) in enumerate(zip(got, wanted, strict=True)):
            tolerance = max(TOLERANCES.get(x.dtype, 0), TF32_TOLERANCE * has_dot)
            tolerance *= x.is_floating_point()
            x, y = x.double(), y.double()
            largest = float(y.nan_to_num(0, 0, 0).abs().max()) if y.numel() else 0
            wrong = ~torch.isclose(x, y, rtol=0, atol=tolerance * largest, equal_nan=True)
            if wrong.any():
                first = f"{x[wrong][0]:.6g} for {y[wrong][0]:.6g}"
                return (
                    f"{wrong.sum()} of {y.numel()} in tensor {number}, as {first} of {largest:.3g}"
                )
        return None


def ptxas() -> str:
    """Both compilers use the one that Triton brings."""
    return str(triton.knobs.nvidia.ptxas.path)


@contextlib.contextmanager
def watching(visit: Callable[[str, Launch], None]) -> Iterator[None]:
    """Shows `visit` the first launch of each kernel, which is named after its file too."""
    run, seen = triton.JITFunction.run, set()

    def watched(function: Any, *positional: Any, grid: Any, warmup: bool, **named: Any) -> Any:
        def by_triton() -> Any:
            return run(function, *positional, grid=grid, warmup=warmup, **named)

        if warmup or function.fn in seen:
            return by_triton()
        seen.add(function.fn)
        given = {p.name: p.default for p in function.params if p.has_default}
        given |= dict(zip(function.arg_names, positional, strict=False)) | named
        storages = [x.untyped_storage() for x in tensors_among(given.values())]
        before = [(storage, storage.clone()) for storage in storages]
        compiled = by_triton()
        torch.cuda.synchronize()
        arguments = [x for n, k in compiled.src.signature.items() for x in flattened(given[n], k)]
        sizes = tuple(map(int, grid(given) if callable(grid) else grid))

        def again() -> None:
            by_triton()

        file = pathlib.Path(function.fn.__code__.co_filename)
        name = f"{file.parent.name}.{file.stem}.{function.__name__}"
        visit(name, Launch(compiled, sizes, arguments, before, again))
        return compiled

    triton.JITFunction.run = watched
    yield
    triton.JITFunction.run = run


def verdict_on(launch: Launch, by_tilec: Callable[[], None]) -> str:
    if not (difference := launch.difference(by_tilec)):
        return "right"
    is_steady = not any(launch.difference(launch.by_triton) for _ in range(STEADY_RUNS))
    return f"{'differs' if is_steady else 'differs, as Triton does from itself'}: {difference}"


class FirstParameters:
    """A plugin for pytest."""

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = reversed({item.originalname: item for item in reversed(items)}.values())


def check_script(script: pathlib.Path, verdicts: Any, keep: pathlib.Path) -> None:
    def visit(name: str, launch: Launch) -> None:
        try:
            with (keep / f"{name}.ttir").open("x") as file:
                file.write(launch.compiled.asm["ttir"])
        except FileExistsError:  # Another script has launched it.
            return
        seconds_left = signal.alarm(SECONDS_PER_SCRIPT)
        verdicts.put((name, "crashed"))  # Unless a later word replaces it.
        try:
            verdicts.put((name, verdict_on(launch, launch.by_tilec())))
        except tilec.Error as error:
            verdicts.put((name, f"refused: {str(error).splitlines()[0]}"))
            launch.outputs_of(launch.by_triton)
        signal.alarm(seconds_left)

    def with_first_configuration(tuner: Any, *positional: Any, **named: Any) -> Any:
        tuner.configs = tuner.configs[:1]
        return tune(tuner, *positional, **named)

    tune, triton.runtime.Autotuner.run = triton.runtime.Autotuner.run, with_first_configuration
    signal.alarm(SECONDS_PER_SCRIPT)
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    # Many of these scripts are older than this Triton, and stop part of the way.
    with watching(visit), contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        if script.match("test_*"):
            importlib.import_module("pytest").main([str(script), "--tb=no"], [FirstParameters()])
        else:
            runpy.run_path(str(script))


def check(scripts: list[pathlib.Path], keep: pathlib.Path) -> None:
    """Each script has a process of its own, since a fault on the GPU ends it."""
    forks = multiprocessing.get_context("fork")
    said, verdicts = forks.SimpleQueue(), {}
    waiting: list[Any] = [
        forks.Process(target=check_script, args=(script, said, keep)) for script in scripts
    ]
    running: list[Any] = []
    while waiting or running:
        running = [process for process in running if process.is_alive()]
        while waiting and len(running) < len(os.sched_getaffinity(0)):
            running.append(waiting.pop(0))
            running[-1].start()
        while not said.empty():
            name, verdicts[name] = said.get()
            if verdicts[name] not in ("right", "crashed"):
                print(name, verdicts[name], flush=True)
        time.sleep(0.05)
    print("crashed:", [name for name, verdict in verdicts.items() if verdict == "crashed"])
    print(dict(collections.Counter(verdict.partition(":")[0] for verdict in verdicts.values())))


def compile_seconds(launch: Launch) -> tuple[float, float]:
    """Triton's and tilec's, from the IR to a cubin. Only tilec's has the start of a process."""
    with tempfile.TemporaryDirectory() as scratch:
        source = pathlib.Path(scratch, "kernel.ttir")
        source.write_text(launch.compiled.asm["ttir"])
        options = {
            key: getattr(launch.compiled.metadata, key) for key in ("num_warps", "num_stages")
        }
        with triton.knobs.compilation.scope():
            triton.knobs.compilation.always_compile = True
            start = time.perf_counter()
            triton.compile(str(source), options=options)
        middle = time.perf_counter()
        command = ["tilec", source.name, "-t", TARGET, "--ptxas", ptxas(), "-o", "kernel.ptx"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        return middle - start, time.perf_counter() - middle


def race(folder: pathlib.Path, pattern: str, keep: pathlib.Path) -> None:
    ratios: list[tuple[float, float]] = []

    def visit(name: str, launch: Launch) -> None:
        name = f"{script}.{name.rpartition('.')[2]}"
        (keep / f"{name}.ttir").write_text(launch.compiled.asm["ttir"])
        runs = {"Triton": launch.by_triton, "tilec": launch.by_tilec()}
        if (verdict := verdict_on(launch, runs["tilec"])) != "right":
            print(name, verdict, flush=True)
        if verdict.startswith("differs:"):
            return
        seconds = median_seconds([Entrant(who, "", run) for who, run in runs.items()])
        theirs, ours = compile_seconds(launch)
        ratios.append((seconds["Triton"] / seconds["tilec"], theirs / ours))
        print(
            f"{name:60} {1e6 * seconds['tilec']:7.1f} us {ratios[-1][0]:5.2f} x;"
            f" compiled in {ours:.2f} s, {ratios[-1][1]:.2f} x",
            flush=True,
        )

    for script, call in CALLS.items():
        if pathlib.PurePath(script).match(pattern):
            # A script's tests follow a rule of hashes.
            source = (folder / f"{script}.py").read_text().partition("#" * 40)[0]
            with tempfile.NamedTemporaryFile("w", suffix=".py") as head:
                print(source, file=head, flush=True)
                names = argparse.Namespace(**runpy.run_path(head.name))
                call(names)  # Tunes it.
                with watching(visit):
                    call(names)
    for what, column in zip(("speed", "compiling"), zip(*ratios, strict=True), strict=True):
        mean = statistics.geometric_mean(column)
        print(f"{what} of {len(column)}: geometric mean {mean:.2f} x, least {min(column):.2f} x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("mode", choices=["check", "race"])
    parser.add_argument("folders", type=pathlib.Path, nargs="+")
    parser.add_argument("-k", default="*", metavar="PATTERN", help="only these scripts")
    parser.add_argument("--keep", type=pathlib.Path, help="an empty folder for the kernels' IR")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = given.keep or pathlib.Path(scratch)
        if given.mode == "check":
            check([x for one in given.folders for x in sorted(one.glob(f"{given.k}.py"))], kept)
        elif len(given.folders) > 1:
            parser.error("a race takes one folder")
        else:
            race(given.folders[0], given.k, kept)
