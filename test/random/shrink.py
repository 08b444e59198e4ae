"""Cuts a failing kernel down, by edits that keep it well defined."""

import collections
import re

EFFECT = re.compile(r"transfer_write|store |scatter|atomic_rmw")


def defined_by(line):
    match = re.match(r"\s*((?:%\w+, )*%\w+) = ", line)
    return match[1].split(", ") if match else []


def end_of(lines, at):
    """The last line of the op that starts at this one."""
    if not lines[at].endswith("{"):
        return at
    indent = lines[at][: -len(lines[at].lstrip())]
    closes = (n for n in range(at, len(lines)) if lines[n].startswith(indent + "}"))
    return next(n for n in closes if not lines[n].endswith("{"))


def without_dead_code(lines):
    lines = list(lines)
    for at in reversed(range(len(lines))):
        op = "\n".join(lines[at : end_of(lines, at) + 1])
        names = defined_by(lines[at])
        if (names or re.match(r"\s*scf\.(if|for) ", op)) and not EFFECT.search(op):
            mentions = collections.Counter(re.findall(r"%\w+", "\n".join(lines[at:])))
            if all(mentions[name] == 1 for name in names):
                del lines[at : end_of(lines, at) + 1]
    return lines


def replacement(k, line):
    """Lines to try in place of an op: none for a write, and constants for values."""
    values = [k.offered.get(name) for name in defined_by(line)]
    if EFFECT.search(line) and not any(values):
        return []
    if not values or not all(values) or "arith.constant" in line:
        return None
    before, k.lines = k.lines, []
    for x in values:
        low, high = (min(max(n, x.element.low), x.element.high) for n in (x.low, x.high))
        made = k.constant(x.shape, x.element, low, high)
        k.lines[-1] = line[: -len(line.lstrip())] + k.lines[-1].lstrip().replace(made.name, x.name)
    made, k.lines = k.lines, before
    return made


def shrink(k, fails):
    """The shortest text found for which `fails(text, arguments)` holds, and its arguments."""
    every_argument, lines = k.arguments, k.prologue + k.lines

    def kernel_of(lines):
        mentioned = set(re.findall(r"%(\w+)", "\n".join(lines)))
        k.arguments = [a for a in every_argument if a.name in mentioned]
        return k.text(lines), k.arguments

    for line in sorted(reversed(lines), key=lambda line: not EFFECT.search(line)):
        if line in lines and (others := replacement(k, line)) is not None:
            at = lines.index(line)
            shorter = without_dead_code(lines[:at] + others + lines[end_of(lines, at) + 1 :])
            if fails(*kernel_of(shorter)):
                lines = shorter
    return kernel_of(lines)
