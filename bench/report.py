"""The results of the races, as Markdown tables and as bar charts."""

import itertools
import statistics
from collections.abc import Callable, Container
from html import escape
from typing import Any

from workloads import (
    DRAFTS,
    LAYERS,
    PROGRAMS,
    TUNED_LAYERS,
    TYPES_AND_STREAMS,
    WITH_BARS,
    WORKLOADS,
)

Json = Any


def ratios(race: Json) -> dict[str, float]:
    """Each contender's speed, as a share of the first one's."""
    speeds = {name: entry["speed"] for name, entry in race["best"].items()}
    first = next(iter(speeds.values()))
    return {name: speed / first for name, speed in speeds.items()}


def share_of(race: Json) -> float:
    """tilec's, which is zero if it did not run or was wrong."""
    return ratios(race).get("tilec", 0)


def peer_of(race: Json) -> str:
    name, entry = next(iter(race["best"].items()))
    return f"{name}, {entry['speed']:.0f} {race['unit']}"


def others_in(race: Json) -> list[str]:
    """The shares of those who are neither tilec nor its peer."""
    return [f"{name}: {share:.2f}" for name, share in ratios(race).items() if name != "tilec"][1:]


def configuration_of(race: Json) -> str:
    return str(race["best"].get("tilec", {}).get("configuration", "")).replace(",", " ")


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> list[str]:
    return [row(*cells), "|---" * len(cells) + "|"]


def tuned_table(tuned: list[Json]) -> str:
    lines = heading("Work", "Peer", "tilec", "Its configuration", "Others")
    for workload, group in itertools.groupby(tuned, lambda race: race["workload"]):
        races = list(group)
        for race in races:
            shares = ratios(race)
            cells = [
                race["title"],
                peer_of(race),
                f"**{shares['tilec']:.2f}**" if "tilec" in shares else "",
                configuration_of(race),
                "; ".join(others_in(race)),
            ]
            lines.append(row(*cells))
        if len(races) > 2:
            mean = statistics.geometric_mean(ratios(race)["tilec"] for race in races)
            lines.append(f"| Geometric mean of `{workload}` | | **{mean:.3f}** | | |")
    return "\n".join(lines)


def drafts_table(races: list[Json]) -> str:
    lines = heading("Work", "Peer", "tilec", "Bar", "Source")
    for race in races:
        bar, variant = WITH_BARS[race["workload"]]
        source = f"`{variant.source}.mlir` {configuration_of(race)}".strip()
        share = f"**{share_of(race):.2f}**{''.join(f'; {one}' for one in others_in(race))}"
        lines.append(row(race["title"], peer_of(race), share, f"{bar:.2f}", source))
    return "\n".join(lines)


def layers_table(races: list[Json]) -> str:
    def means(title: str, chosen: list[Json]) -> str:
        shares = [[ratios(race).get(who, 0) for race in chosen] for who in contenders]
        cells = (f"**{statistics.geometric_mean(x) if x and all(x) else 0:.3f}**" for x in shares)
        return row(title, "", "", *cells)

    contenders = ["tilec", "tilec, untuned"]
    lines = heading("Layer", "Peer", "The tuner saw it", "Tuned", "Untuned")
    for race in races:
        shares = (f"{ratios(race).get(who, 0):.2f}" for who in contenders)
        seen = "Yes" * (race["workload"] in TUNED_LAYERS)
        lines.append(row(race["title"], peer_of(race), seen, *shares))
    unseen = [race for race in races if race["workload"] not in TUNED_LAYERS]
    return "\n".join([*lines, means("Geometric mean", races), means("Of the unseen", unseen)])


def races_among(outcome: Json, workloads: Container[str]) -> list[Json]:
    return [race for race in outcome["races"] if race["workload"] in workloads]


def tables(outcome: Json) -> str:
    kinds: list[tuple[Callable[[list[Json]], str], Container[str]]] = [
        (tuned_table, WORKLOADS.keys() - WITH_BARS.keys() - LAYERS.keys()),
        (drafts_table, DRAFTS),
        (drafts_table, TYPES_AND_STREAMS),
        (drafts_table, PROGRAMS),
        (layers_table, LAYERS),
    ]
    return "\n\n".join(
        table(races) for table, names in kinds if (races := races_among(outcome, names))
    )


def plot(races: list[Json], setting: str, left: int) -> str:
    """One bar for each race, after `left` pixels of label. A draft's own bar is an orange mark."""
    width, pitch = 540, 20
    unit = round(width / max(1.5, *(share_of(race) * 1.05 for race in races)))
    bottom = pitch * (len(races) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width}"'
        f' height="{bottom + pitch // 2}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="8" y="{pitch}">tilec as a share of its peer: {escape(setting)}</text>',
    ]
    for line, race in enumerate(races, 2):
        share, top = share_of(race), pitch * line
        label = escape(f"{race['title']}, against {next(iter(race['best']))}")
        parts += [
            f'<text x="{left - 6}" y="{top + 12}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{top}" width="{round(unit * share)}" height="16"'
            ' fill="#3b6ea5"/>',
            f'<text x="{left + 6}" y="{top + 12}" fill="white">{share:.2f}</text>',
        ]
        if race["workload"] in WITH_BARS:
            mark = left + round(unit * WITH_BARS[race["workload"]][0])
            parts.append(f'<path d="M{mark} {top}v16" stroke="#e08a1e" stroke-width="3"/>')
    parts.append(f'<path d="M{left + unit} {2 * pitch - 4}V{bottom}" stroke="black"/></svg>')
    return "\n".join(parts) + "\n"


def plots(outcome: Json) -> dict[str, str]:
    """By the name of the file. Tuned races are shown if their peer is a library or a copy."""
    shown = ["matmul", "linear-gelu", "softmax", "rmsnorm", "layernorm", "transpose"]
    shown += [name for name in WORKLOADS if name.startswith("attention")]
    kinds: list[tuple[str, Container[str], int]] = [
        ("performance.svg", shown, 300),
        ("drafts.svg", DRAFTS, 440),
        ("types.svg", TYPES_AND_STREAMS, 440),
        ("layers.svg", LAYERS, 440),
    ]
    return {
        file: plot(races, outcome["setting"], left)
        for file, names, left in kinds
        if (races := races_among(outcome, names))
    }
