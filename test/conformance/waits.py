"""Checks the waits in the disassembly of an AMD code object, which the simulator never sees.

A wave counts its accesses in flight, and an instruction that waits names how many may be left.
Along every path:

- no LDS access is in flight at a barrier;
- on RDNA, where a block's waves may not share a cache, nor is any access to global memory;
- no instruction names a register that a load in flight will write.
"""

import dataclasses
import re

# More than any counter holds.
MANY = 64
LOAD, STORE, LDS, SCALAR = "load", "store", "lds", "scalar"
COUNTED_BY = dict(vmcnt=[LOAD], lgkmcnt=[LDS, SCALAR], vscnt=[STORE])
COUNTED_BY |= dict(loadcnt=[LOAD], storecnt=[STORE], dscnt=[LDS], kmcnt=[SCALAR])


@dataclasses.dataclass(frozen=True, eq=False)
class Instruction:
    text: str
    queue: str | None  # the accesses with which it finishes in order, if it is one
    results: frozenset[str]  # the registers that it writes when it finishes
    others: frozenset[str]
    must_precede_barrier: bool
    waits: dict[str, int]  # how many it leaves in flight in each queue


def registers(text):
    found = re.findall(r"\b([vas])(?:(\d+)|\[(\d+):(\d+)\])", text)
    spans = ((kind, int(one or first), int(one or last)) for kind, one, first, last in found)
    return frozenset(f"{kind}{n}" for kind, first, last in spans for n in range(first, last + 1))


def waits_of(name, operands):
    if name == "s_waitcnt":
        counts = {c: int(n) for c, n in re.findall(r"(\w+)\((\d+)\)", operands)}
    elif re.fullmatch(r"s_wait(cnt)?_\w+cnt", name):
        counters, bits = name.split("_")[2:], int(operands.split()[-1], 0)
        counts = dict(zip(reversed(counters), [bits & 63, bits >> 8], strict=False))
    else:
        # A function starts by waiting for everything.
        counts = dict(vmcnt=0, lgkmcnt=0) if name.startswith("s_swappc") else {}
    return {queue: n for counter, n in counts.items() for queue in COUNTED_BY.get(counter, [])}


def decode(text, is_rdna):
    name, _, operands = text.partition(" ")
    is_vector = bool(re.match("(buffer|global|flat|scratch)_(load|store|atomic)", name))
    if is_vector:
        gives = "_load" in name or ("_atomic" in name and re.search("glc|sc0|RETURN", operands))
        gives = gives and not operands.endswith(" lds")
        queue = STORE if is_rdna and not gives else LOAD
    elif name.startswith("ds_"):
        gives, queue = re.search("read|load|rtn|permute|swizzle", name), LDS
    else:
        gives = re.match("s_(buffer_)?load", name)
        queue = SCALAR if gives else None
    first, _, rest = operands.partition(",") if gives else ("", "", operands)
    is_shared = queue == LDS and not re.search("permute|swizzle", name)
    is_global = is_vector and not name.startswith("scratch")
    return Instruction(
        text,
        queue,
        registers(first),
        registers(rest),
        is_shared or (is_rdna and is_global),
        waits_of(name, operands),
    )


def step(in_flight, one, faults):
    """`in_flight` has the fewest later accesses that each may have behind it in its queue."""
    if one.text.split()[0] in ("s_barrier", "s_barrier_signal"):
        late = (access for access in in_flight if access.must_precede_barrier)
        faults.update(f"no wait covers `{access.text}` before a barrier" for access in late)
    for access in in_flight:
        # Scalar loads finish in any order. Others of one queue may overwrite each other.
        is_next = one.queue == access.queue != SCALAR
        if not access.results.isdisjoint(one.others if is_next else one.others | one.results):
            faults.add(f"no wait covers `{access.text}` before `{one.text}`")
    if one.waits:
        return {a: later for a, later in in_flight.items() if later < one.waits.get(a.queue, MANY)}
    if not one.queue:
        return in_flight
    counted = one.queue != SCALAR
    moved = {a: later + (counted and a.queue == one.queue) for a, later in in_flight.items()}
    return {a: later for a, later in moved.items() if later < MANY - 1} | {one: 0}


def missing_waits(disassembly, chip):
    """Takes what llvm-objdump -d --symbolize-operands prints."""
    code, labels, entries = [], {}, []
    for line in disassembly.splitlines():
        if label := re.fullmatch(r"(?:\w+ )?<(.+)>:", line):
            labels[label[1]] = len(code)
            entries += [] if re.fullmatch(r"L\d+", label[1]) else [len(code)]
        elif line.startswith("\t") and (text := " ".join(line.partition("//")[0].split())):
            code.append(decode(text, not chip.startswith("gfx9")))
    assert entries, "the disassembly has no function"

    faults, starts = set(), set(labels.values())
    at_label, waiting = {entry: {} for entry in entries}, set(entries)

    def flow(in_flight, place):
        known = at_label.get(place)
        merged = (known or {}) | {
            a: later for a, later in in_flight.items() if later < (known or {}).get(a, MANY)
        }
        if merged != known:
            at_label[place] = merged
            waiting.add(place)

    while waiting:
        waiting.remove(place := min(waiting))
        in_flight = at_label[place]
        for number in range(place, len(code)):
            in_flight, words = step(in_flight, code[number], faults), code[number].text.split()
            if re.match("s_c?branch", words[0]):
                flow(in_flight, labels[words[-1]])
            if re.match("s_(branch|endpgm|setpc)", words[0]):
                break
            if number + 1 in starts:
                flow(in_flight, number + 1)
                break
    return sorted(faults)
