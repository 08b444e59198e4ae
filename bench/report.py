"""The results of the races, as a Markdown table and as a bar chart."""

import itertools
import statistics
from html import escape
from typing import Any

Json = Any


def ratios(race: Json) -> dict[str, float]:
    """Each contender's speed, as a share of the first one's."""
    speeds = {name: entry["speed"] for name, entry in race["best"].items()}
    first = next(iter(speeds.values()))
    return {name: speed / first for name, speed in speeds.items()}


def table(outcome: Json) -> str:
    lines = ["| Work | Peer | tilec | Its configuration | Others |", "|---|---|---|---|---|"]
    for workload, group in itertools.groupby(outcome["races"], lambda race: race["workload"]):
        races = list(group)
        for race in races:
            shares = ratios(race)
            peer, *others = (name for name in shares if name != "tilec")
            own = race["best"].get("tilec")
            cells = [
                race["title"],
                f"{peer}, {race['best'][peer]['speed']:.0f} {race['unit']}",
                f"**{shares['tilec']:.2f}**" if own else "",
                own["configuration"].replace(",", " ") if own else "",
                "; ".join(f"{name}: {shares[name]:.2f}" for name in others),
            ]
            lines.append(f"| {' | '.join(cells)} |")
        if len(races) > 2:
            mean = statistics.geometric_mean(ratios(race)["tilec"] for race in races)
            lines.append(f"| Geometric mean of `{workload}` | | **{mean:.3f}** | | |")
    return "\n".join(lines)


def plot(outcome: Json) -> str:
    """One bar for each race that has a vendor's library, or a copy, as its peer."""
    left, unit, pitch = 300, 360, 20
    shown = ("matmul", "attention", "linear-gelu", "softmax", "rmsnorm", "layernorm", "transpose")
    races = [
        race
        for race in outcome["races"]
        if race["workload"] in shown or race["workload"].startswith("attention")
    ]
    bottom = pitch * (len(races) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + unit * 3 // 2}"'
        f' height="{bottom + pitch // 2}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="8" y="{pitch}">tilec as a share of its peer:'
        f" {escape(outcome['setting'])}</text>",
    ]
    for row, race in enumerate(races, 2):
        shares, top = ratios(race), pitch * row
        width = round(unit * shares["tilec"])
        label = escape(f"{race['title']}, against {next(iter(shares))}")
        parts += [
            f'<text x="{left - 6}" y="{top + 12}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{top}" width="{width}" height="16" fill="#3b6ea5"/>',
            f'<text x="{left + 6}" y="{top + 12}" fill="white">{shares["tilec"]:.2f}</text>',
        ]
    parts.append(f'<path d="M{left + unit} {2 * pitch - 4}V{bottom}" stroke="black"/></svg>')
    return "\n".join(parts) + "\n"
