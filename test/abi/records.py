"""Records a launch with the stand-in for CUDA, and decodes it by what the PTX itself declares."""

import json
import pathlib
import re
import struct

STAND_IN = pathlib.Path(__file__).resolve().parent / "cuda-stand-in"
TENSOR_MAP = struct.Struct("<Q5Q4Q5I3I16x")


def size_of(declaration):
    count = re.search(r"\[(\d+)\]", declaration)
    return int(re.search(r"\.[bfsu](\d+)", declaration)[1]) // 8 * int(count[1] if count else 1)


def flags_for(ptx):
    """The C compiler's flags that make a launch of any of this file's entries leave a record."""
    entries = []
    for symbol, declarations in re.findall(r"(?s)\.entry (\w+)\((.*?)\)", ptx.read_text()):
        sizes = ",".join(str(size_of(line)) for line in declarations.split(","))
        entries.append(f'{{"{symbol}",{{{sizes}}}}}')
    return [f"-isystem{STAND_IN}", f"-DSTAND_IN_ENTRIES={','.join(entries)}"]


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
