"""The manual's links lead somewhere, and its references leave nothing out."""

import re
import unittest

import generate
from pages import FENCE, PAGES, blocks_of
from workspace import EXAMPLES, ROOT, WorkspaceTest


def prose_of(page):
    return FENCE.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class PagesTest(WorkspaceTest):
    def test_links(self):
        broken = set()
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", prose_of(page)):
                name, _, anchor = link.partition("#")
                target = page.parent / name if name else page
                if not target.exists() or (anchor and anchor not in anchors_of(target)):
                    broken.add(f"{page.name}: {link}")
        self.assertEqual(broken, set())

    def test_the_readme_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        self.assertEqual([x for x in PAGES[1:] if f"({x.relative_to(ROOT)})" not in readme], [])

    def test_the_readme_quotes_its_example(self):
        (block,) = (x for x in blocks_of(ROOT / "README.md") if x.kind == "mlir")
        self.assertIn(block.text, (EXAMPLES / "scale.mlir").read_text())

    def test_every_hint_is_explained(self):
        _, hints = next(generate.annotations())
        self.assertIn("tile.align", dict(hints))
        for name, _ in hints:
            self.assertIn(f"| `{name} = ", (ROOT / "docs" / "language.md").read_text())

    def test_every_pass_shows_its_effect(self):
        for file in generate.pass_files():
            for one in generate.definitions(file, "PassBase"):
                # One that leaves the IR alone shows what it prints.
                self.assertRegex(
                    one["description"], "(?s)// Before.*// After|```text", one["!name"]
                )

    def test_every_op_has_an_example_that_parses(self):
        examples = []
        for file in generate.DIALECTS:
            for name, op in generate.ops_of(file):
                found = [text for _, _, text in FENCE.findall(generate.description(op))]
                self.assertIn(name, "".join(found), "it needs an example")
                examples += [f"func.func @f() {{\n{text}return\n}}\n" for text in found]
        source = self.write("examples.mlir", "// -----\n".join(examples))
        done = self.call("tilec-opt", "--split-input-file", source, status=1)
        # An example does not define its operands.
        errors = re.findall(r"error: .*", done.stderr)
        self.assertEqual([x for x in errors if "use of undeclared SSA value" not in x], [])


if __name__ == "__main__":
    unittest.main()
