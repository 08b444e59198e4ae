"""Runs the compiler that is in the package, and keeps what it makes."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from tilec._errors import CompileError, CompileWarning, Error
from tilec._kernels import Kernels, StrPath
from tilec._runtime import version
from tilec._triton import ttir

PROGRAMS = Path(__file__).parent / "bin"


def run_program() -> NoReturn:
    """The entry point of `tilec`, `tilec-run` and the others."""
    name = Path(sys.argv[0]).name
    os.execv(PROGRAMS / name, [name, *sys.argv[1:]])


def _cache() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TILEC_CACHE_DIR") or caches / "tilec")


def _paths(given: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def _spell(value: str | int | float) -> str:
    """As MLIR does, whose floats have a point."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and "." not in str(value):
        return str(value).replace("e", ".0e")
    return str(value)


def _key(words: Sequence[str], text: bytes, files: Sequence[str], programs: Sequence[str]) -> str:
    """Programs are too large to read for each key, so they count by their size and time."""
    try:
        contents = [Path(file).read_bytes() for file in files]
        stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, programs)]
    except OSError as error:
        raise CompileError(f"{error.filename}: error: cannot read this: {error.strerror}") from None
    return hashlib.sha256(repr((version, words, text, contents, stamps)).encode()).hexdigest()


def _build(words: Sequence[str], text: bytes, folder: Path) -> None:
    done = subprocess.run(
        [PROGRAMS / "tilec", "--explain", f"--output={folder / 'kernels.object'}", *words],
        input=text,
        capture_output=True,
        check=False,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").rstrip()
        raise CompileError(said or f"tilec: error: it has ended with status {done.returncode}")
    (folder / "explanation").write_bytes(done.stdout)
    (folder / "warnings").write_bytes(done.stderr)


def _is_whole(folder: Path) -> bool:
    """A cleaner may have removed some of its files."""
    try:
        return all((folder / name).exists() for name in (folder / "contents").read_text().split())
    except FileNotFoundError:
        return False


def _find_or_build(words: list[str], text: bytes, files: list[str], programs: list[str]) -> Path:
    key = _key(words, text, files, programs)
    while not _is_whole(folder := _cache() / key):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            made = Path(scratch)
            _build(words, text, made)
            # A file that was edited meanwhile must not be filed under its old contents.
            if key != (key := _key(words, text, files, programs)):
                continue
            # Another process may be putting the same bytes there. The list of them goes last.
            names = sorted(os.listdir(made))
            (made / "contents").write_text(" ".join(names))
            folder.mkdir(exist_ok=True)
            for name in [*names, "contents"]:
                (made / name).replace(folder / name)
    return folder


def compile(
    source: StrPath | Callable[..., object] | None = None,
    target: str | None = None,
    *,
    text: str | None = None,
    signature: Mapping[str, str] | None = None,
    constants: Mapping[str, object] | None = None,
    defines: Mapping[str, str | int | float] | None = None,
    kernel: str | None = None,
    libraries: StrPath | Iterable[StrPath] = (),
    tuning: StrPath | Iterable[StrPath] = (),
    ptxas: StrPath | None = None,
    line_info: bool = False,
) -> Kernels:
    """Compiles the file `source`, or MLIR `text`. The other arguments are tilec's options.

    `source` may also be a `@triton.jit` function, with the `signature` and `constants` that `ttir`
    takes. The result is kept in the cache, under a hash of all that it depends on.
    """
    if source and not isinstance(source, str | os.PathLike) and text is None:
        source, text = None, ttir(source, signature or {}, constants)
    elif signature or constants or callable(source):
        raise TypeError(
            "signature= and constants= go with a @triton.jit function, and text= does not"
        )
    if bool(source) == (text is not None) or target is None:
        raise TypeError("compile() takes a target, and either a source's path or its text=")
    if isinstance(source, str) and "\n" in source:
        raise TypeError("compile() takes a source's path; pass MLIR itself as text=")
    sources, libraries, tuning = _paths(source or ()), _paths(libraries), _paths(tuning)
    is_nvidia = target.lower().startswith("sm_")
    assemblers = [shutil.which(one) or one for one in _paths(ptxas or ()) if is_nvidia]
    words = [
        f"--target={target}",
        *(f"-D{name}={_spell(value)}" for name, value in sorted((defines or {}).items())),
        *([f"--kernel={kernel}"] if kernel else []),
        *(f"--library={path}" for path in libraries),
        *(f"--tuning={path}" for path in tuning),
        *(f"--ptxas={path}" for path in assemblers),
        *(["--line-info"] if line_info else []),
        *(f"./{path}" if path[:1] in "-@" else path for path in sources),
        *([] if sources else ["-"]),
    ]
    piped, files = (text or "").encode(), [*sources, *libraries, *tuning]
    try:
        folder = _find_or_build(words, piped, files, [str(PROGRAMS / "tilec"), *assemblers])
    except OSError as error:
        raise Error(
            f"cannot compile into the cache, which TILEC_CACHE_DIR names: {error}"
        ) from error
    if said := (folder / "warnings").read_text("utf-8", "replace").rstrip():
        warnings.warn(said, CompileWarning, stacklevel=2)
    return Kernels(folder / "kernels.json", (folder / "explanation").read_text("utf-8", "replace"))
