from collections.abc import Sequence
from os import PathLike
from typing import Any, final

version: str

@final
class Kernel:
    """Launches one kernel or program, on arrays by position or name."""

    def __call__(self, /, *arguments: object, **named: object) -> None: ...
    def over(self, grid: int | Sequence[int], block: int | Sequence[int] = ()) -> Kernel:
        """The kernel, with this grid, and this block if it is a thread kernel."""

    def workspace_bytes(self, /, *arguments: object, **named: object) -> int:
        """What a program needs for a call with these arguments."""

    @property
    def takes_workspace(self) -> bool: ...
    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> list[dict[str, Any]]:
        """As the metadata lists them."""

def load(metadata: str | PathLike[str]) -> list[Kernel]: ...
