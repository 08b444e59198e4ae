#!/usr/bin/env python3
"""Writes the manual's generated pages, from TableGen and from the programs on PATH."""

import argparse
import difflib
import functools
import json
import pathlib
import re
import subprocess
import sys
import textwrap

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DIALECTS = ["pipeline/ir/TileOps.td", "pipeline/ir/SimtOps.td"]
DIALECTS += sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("targets/**/*Ops.td"))


def output(*command, cwd=ROOT):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def llvm_prefix():
    return pathlib.Path(output("llvm-config-22", "--prefix").strip())


def fence(text, kind="text"):
    return f"```{kind}\n" + re.sub(r"(?m) +$", "", text).strip("\n") + "\n```"


def table(header, rows):
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def page(title, sources, *parts):
    notice = f"<!-- Generated from {sources} by the build target update-docs. -->"
    return "\n\n".join(filter(None, [f"# {title}", notice, *parts])) + "\n"


@functools.cache
def records(file):
    prefix = llvm_prefix()
    command = [prefix / "bin/llvm-tblgen", "--dump-json", "-I", ROOT, "-I", prefix / "include"]
    return json.loads(output(*command, ROOT / file))


def definitions(file, kind):
    """The project's own records of a TableGen class, in the order in which they are written."""
    found = records(file)
    includes = re.findall(r'include "((?:pipeline|targets)/.*)"', (ROOT / file).read_text())
    text = "".join((ROOT / x).read_text() for x in ["pipeline/ir/TileBase.td", *includes, file])
    own = re.findall(r"(?m)^def (\w+)", text)
    return [found[name] for name in own if name in found["!instanceof"].get(kind, [])]


def description(record):
    return textwrap.dedent(record.get("description") or "").strip()


def entry(name, record, *more):
    summary = record.get("summary")
    parts = [f"### `{name}`", summary and summary + ".", description(record), *more]
    return "\n\n".join(filter(None, parts))


def ops_of(file):
    for op in definitions(file, "Op"):
        yield f"{records(file)[op['opDialect']['def']]['name']}.{op['opName']}", op


def dialects():
    parts = []
    for file in DIALECTS:
        dialect = definitions(file, "Dialect")[-1]  # Any others are those that it builds on.
        name = dialect["name"]
        parts += [f"## The `{name}` dialect", dialect["summary"] + ".", description(dialect)]
        types = [x for x in definitions(file, "TypeDef") if x["dialect"]["def"] == dialect["!name"]]
        parts += [entry(f"!{name}.{x['mnemonic']}", x) for x in types]
        parts += [entry(*op) for op in ops_of(file)]
    parts.append("## Interfaces")
    for interface in definitions(DIALECTS[0], "OpInterface"):
        methods = [records(DIALECTS[0])[method["def"]] for method in interface["methods"]]
        items = [
            f"- `{x['name']}`" + (x["description"] and f": {x['description']}") for x in methods
        ]
        parts.append(entry(interface["cppInterfaceName"], interface, "\n".join(items)))
    return page(
        "tilec's dialects",
        "the *Ops.td files",
        "These are the types, ops and interfaces that tilec adds to MLIR. "
        "[explicit.md](explicit.md) shows how to\nwrite `tile` ops in a kernel, and "
        "[attributes.md](attributes.md) has the attributes.",
        *parts,
    )


def annotations():
    """Gives each group's heading in Annotations.h, with its attributes' names and comments."""
    header = (ROOT / "pipeline/ir/Annotations.h").read_text()
    body = re.search(r"(?s)namespace attr \{\n(.*)\} // namespace attr", header)[1]
    for heading, group in re.findall(r"(?m)^// (.*)\.\n((?:.+\n)+)", body):
        found = re.findall(r'((?:/// .*\n)*)constexpr .*"(.*)"; *(?:///< (.*))?', group)
        rows = [
            (name, " ".join((above.replace("///", "") + beside).split()))
            for above, name, beside in found
        ]
        yield heading, rows


def attributes():
    parts = ["## Typed attributes"]
    parts += [entry(f"#tile.{x['mnemonic']}", x) for x in definitions(DIALECTS[0], "AttrDef")]
    parts += [
        "## Attributes on ops and arguments",
        "A source may write the hints, which [language.md](language.md#hints) explains, and "
        "`tile.schedule`.\nPasses record the others, and you see them in printed IR.",
    ]
    for heading, rows in annotations():
        cells = [(f"`{name}`", comment) for name, comment in rows]
        parts += [f"### {heading}", table(["Attribute", "Notes"], cells)]
    return page(
        "Attributes",
        "pipeline/ir's TableGen and Annotations.h",
        "[schedules.md](schedules.md) shows how to write a schedule by hand, and "
        "[explicit.md](explicit.md#layouts-and-pins)\nhow to write a layout.",
        *parts,
    )


def pass_files():
    found = [*ROOT.glob("pipeline/**/Passes.td"), *ROOT.glob("targets/**/Passes.td")]
    return sorted(str(path.relative_to(ROOT)) for path in found)


def pipeline_of(target):
    text = output("tilec", "-t", target, "--print-pipeline")
    return re.sub(r"builtin\.module|func\.func|\w+-kernels\{run=|[(),}]", " ", text).split()


def passes():
    defined = {
        one["argument"]: (file, one)
        for file in pass_files()
        for one in definitions(file, "PassBase")
    }
    targets = [line.split()[0] for line in output("tilec", "--list-targets").splitlines()[1:]]
    pipelines = {target: pipeline_of(target) for target in targets}
    order = []
    for pipeline in sorted(pipelines.values(), key=len, reverse=True):
        order += [name for name in pipeline if name not in order]
    order += [name for name in defined if name not in order]

    rows, entries = [], []
    for name in order:
        users = [f"`{target}`" for target in targets if name in pipelines[target]]
        where = "All" if len(users) == len(targets) else ", ".join(users) or "None by default"
        if name not in defined:
            rows.append((f"`{name}`", "Upstream's pass", where))
            continue
        file, record = defined[name]
        kinds = {"TileKernelPass": "Tile kernels", "ThreadKernelPass": "Thread kernels"}
        kind = kinds.get(record["baseClass"], "All kernels")
        if name.endswith("-kernels"):  # These wrap the other passes.
            kind, where = name.replace("-", " ").capitalize(), "All"
        rows.append((f"[`{name}`](#{name})", kind, where))
        options = [records(file)[option["def"]] for option in record["options"]]
        options = [f"Option `{x['argument']}`: {x['description']}." for x in options]
        entries.append(entry(name, record, *options, f"Defined in `{file}`."))
    return page(
        "Passes",
        "the Passes.td files and tilec --print-pipeline",
        "The passes of the default pipelines are listed in the order in which they run. "
        "The listings are sketches:\n[walkthrough.md](walkthrough.md) has real IR, and "
        "[tilec.md](tilec.md#changing-the-pipeline) shows how to stop after a pass or disable it.",
        table(["Pass", "Runs on", "Targets"], rows),
        "## Each pass",
        *entries,
    )


def options():
    parts = []
    for program, manual in [
        ("tilec", "tilec.md"),
        ("tilec-run", "tilec-run.md"),
        ("tilec-sim", "tilec-sim.md"),
        ("tilec-link", "launcher.md"),
        ("tilec-tune", "tuning.md"),
    ]:
        parts += [f"## {program}", f"See [{manual}]({manual}).", fence(output(program, "--help"))]
    overview = output("tilec-opt", "--help").partition("Available Dialects")[0]
    return page(
        "Options and targets",
        "each program's --help",
        *parts,
        "## tilec-opt",
        "See [tilec.md](tilec.md#tilec-opt). Each of the [passes](passes.md) is an option too.",
        fence(overview.removeprefix("OVERVIEW: ")),
        "## Targets",
        "This is what `tilec --list-targets` prints.",
        fence(output("tilec", "--list-targets")),
    )


def without_locations(line):
    return re.sub(r" loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", line)


def excerpt(stage, pattern, count, flags):
    """The first `count` lines that match `pattern`, of what tilec prints at `stage`."""
    stop = ["-o", "-"] if stage == "object" else ["--stop-after", stage]
    text = output("tilec", "small.mlir", "-t", "sm_80", *stop, cwd=HERE)
    lines = [without_locations(line).expandtabs(2) for line in text.splitlines()]
    lines = [line for line in lines if re.search(pattern, line)][:count]
    if not lines:
        sys.exit(f"walkthrough.md.in: nothing matches {pattern} at {stage}")
    if "untyped" in flags:
        lines = [re.sub(r" : (?![^{]*\})[^{]*$", "", line) for line in lines]
    text = re.sub(r"(?<=\d) : i64", "", textwrap.dedent("\n".join(lines)))
    if "fields" in flags:
        text = re.sub(r", (products|reads|writes|grid|split_loops) =", r",\n    \1 =", text)
    if "short" in flags:
        text = re.sub(r" +\{(eltType|layoutA).*", "", text)
    if "arguments" in flags:
        text = re.sub(r"\) attributes .*", ")", text).replace(", %arg", ",\n    %arg")
    return fence(text, "text" if stage == "object" else "mlir")


def walkthrough():
    """Expands the template's lines of the form `@ STAGE COUNT FLAG... /PATTERN/`."""
    text = (HERE / "walkthrough.md.in").read_text()
    text = text.replace(
        "@ source", fence((HERE / "small.mlir").read_text(), "mlir title=small.mlir")
    )
    text = re.sub(
        r"(?m)^@ (\S+) (\d+) ([a-z ]*)/(.*)/$",
        lambda x: excerpt(x[1], x[4], int(x[2]), x[3].split()),
        text,
    )
    return page("One kernel, stage by stage", "test/docs/walkthrough.md.in", text.strip())


PAGES = {
    "attributes.md": attributes,
    "dialects.md": dialects,
    "ops.md": lambda: output("tilec-opt", "--list-ops"),
    "options.md": options,
    "passes.md": passes,
    "remarks.md": lambda: output("tilec-opt", "--list-remarks"),
    "walkthrough.md": walkthrough,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    check = parser.parse_args().check
    stale = []
    for name, make in PAGES.items():
        path = ROOT / "docs" / name
        old, new = path.read_text() if path.exists() else "", make()
        if old == new:
            continue
        if check:
            stale.append(name)
            sys.stdout.writelines(
                difflib.unified_diff(old.splitlines(True), new.splitlines(True), name, "generated")
            )
        else:
            path.write_text(new)
            print(f"wrote docs/{name}")
    if stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Build the target update-docs.")


if __name__ == "__main__":
    main()
