"""Records a launch with the stand-in for CUDA, and decodes it by what the PTX itself declares."""

import json
import pathlib
import re
import struct

STAND_IN = pathlib.Path(__file__).resolve().parent / "cuda-stand-in"
TENSOR_MAP = struct.Struct("<Q5Q4Q5I3I16x")


def flags_for(ptx):
    """The C compiler's flags that make a launch of this file's only kernel leave a record."""
    (declarations,) = re.findall(r"(?s)\.entry \w+\((.*?)\)", ptx.read_text())
    sizes = []
    for line in declarations.split(","):
        count = re.search(r"\[(\d+)\]", line)
        sizes.append(int(re.search(r"\.[bfsu](\d+)", line)[1]) // 8 * int(count[1] if count else 1))
    return [f"-isystem{STAND_IN}", f"-DSTAND_IN_PARAMETER_BYTES={','.join(map(str, sizes))}"]


def decode(parameter):
    """A number, or a tensor map with its dimensions outermost first and its strides in bytes."""
    if len(parameter) != TENSOR_MAP.size:
        return int.from_bytes(parameter, "little")
    address, *extents, rank, element_bytes, swizzle_bytes = TENSOR_MAP.unpack(parameter)
    return dict(
        address=address,
        sizes=extents[:rank][::-1],
        strides=extents[5 : 4 + rank][::-1],
        box=extents[9 : 9 + rank][::-1],
        element_bytes=element_bytes,
        swizzle_bytes=swizzle_bytes,
    )


def last_launch(folder):
    launch = json.loads((folder / "launch.json").read_text())
    return launch | dict(
        parameters=[decode(bytes.fromhex(x)) for x in launch["parameters"].split()]
    )
