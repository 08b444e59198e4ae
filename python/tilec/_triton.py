"""Has Triton print a function's IR. It needs no GPU for that."""

import inspect
import threading
from collections.abc import Mapping
from typing import Any

from tilec._errors import CompileError

_one_at_a_time = threading.Lock()


def _spelled(name: str, entry: str) -> tuple[str, int]:
    """The type in `*fp32:16`, and the number that it is a multiple of."""
    kind, _, multiple = entry.partition(":")
    if not (multiple or "1").strip().isdecimal():
        raise TypeError(f"the type of '{name}' is {entry!r}; write it as in '*fp32' or 'i32:16'")
    return kind.strip(), int(multiple or 1)


def _source(function: Any, signature: Mapping[str, str], given: Mapping[str, object]) -> Any:
    import triton

    parameters = inspect.signature(function.fn).parameters
    for name in [*signature, *given]:
        if name not in parameters:
            raise TypeError(f"there is no argument '{name}'; they are: {', '.join(parameters)}")
    types, multiples, constants = {}, {}, {}
    for number, (name, parameter) in enumerate(parameters.items()):
        if name in signature and name in given:
            raise TypeError(f"'{name}' is in both signature= and constants=")
        if name in signature:
            types[name], multiples[number] = _spelled(name, signature[name])
        elif name in given or parameter.default is not parameter.empty:
            types[name], constants[name] = "constexpr", given.get(name, parameter.default)
        else:
            raise TypeError(f"give '{name}' a type in signature=, or a value in constants=")
    if triton.__version__.startswith("3.2."):
        # It knows only multiples of 16.
        aligned = [number for number, multiple in multiples.items() if multiple % 16 == 0]
        properties = {"tt.divisibility": aligned, "tt.equal_to": []}
        hints = triton.backends.compiler.AttrsDescriptor.from_dict(
            {"cls": "AttrsDescriptor", "arg_properties": properties}
        )
        types = {name: kind for name, kind in types.items() if name in signature}
    else:
        hints = {(n,): [["tt.divisibility", by]] for n, by in multiples.items() if by > 1}
    return triton.compiler.ASTSource(function, types, constants, hints)


class _PrintedError(Exception):
    """Its message is the IR."""


def _stopping_at_ttir() -> Any:
    """Triton has no option to leave out its later stages, which are slow and may fail."""
    from unittest import mock

    from triton.backends import backends

    backend = backends["nvidia"].compiler
    next_stage, caller = inspect.getattr_static(backend, "make_ttgir"), threading.get_ident()

    def stop(module: Any, *rest: Any) -> Any:
        if threading.get_ident() == caller:
            raise _PrintedError(str(module))
        return next_stage(module, *rest)

    return mock.patch.object(backend, "make_ttgir", staticmethod(stop))


def ttir(
    function: Any,
    signature: Mapping[str, str],
    constants: Mapping[str, object] | None = None,
    *,
    debug: bool = False,
) -> str:
    """The IR of a `@triton.jit` function, for every target. `debug` keeps its assertions.

    `signature` has the type of each argument that is not a constant: `*fp16`, or `i32:16` for a
    multiple of 16.
    """
    import triton
    from triton.backends.compiler import GPUTarget

    if not isinstance(function, triton.JITFunction):
        raise TypeError(
            "this is not a @triton.jit function; of one that is tuned, pass its .fn, with the "
            "constants of one configuration"
        )
    source = _source(function, signature, constants or {})
    try:
        with _one_at_a_time, _stopping_at_ttir():
            # For this chip Triton keeps every op, descriptors included.
            options = {"debug": debug, "sanitize_overflow": False}
            cached = triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)
    except _PrintedError as printed:
        return str(printed)
    except triton.CompilationError as error:
        raise CompileError(f"{function.__name__}: error: Triton refuses it {error}") from error
    return str(cached.asm["ttir"])
