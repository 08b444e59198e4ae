"""What holds for the outputs of every command."""

import os
import signal
import stat
import subprocess
import time
import unittest

import numpy as np
from workspace import EXAMPLES, WorkspaceTest

# Each command up to the name of its output, and the inputs that it must spare.
COMMANDS = {
    "tilec k.mlir @words --config=k.toml --metadata=/dev/null -o": ["k.mlir", "words", "k.toml"],
    "tilec k.mlir -tsm_80 -o/dev/null --header=": ["k.mlir"],
    "tilec k.mlir -tsm_80 --update --check=": ["k.mlir"],
    "tilec-sim k.mlir @words --config=k.toml x=x.npy factor=2 --save=x=": [
        "k.mlir",
        "words",
        "k.toml",
    ],
    "tilec-run k.json x=x.npy factor=2 --save=x=": ["k.json", "k.spv"],
    "tilec-link k.json -o": ["k.json", "k.spv"],
    "tilec-opt plain.mlir @flags -o=": ["plain.mlir", "flags"],
}
PROGRAMS = ["tilec", "tilec-sim", "tilec-run", "tilec-link", "tilec-opt"]
PRINTING = [
    *(f"{program} {option}" for program in PROGRAMS for option in ("--help", "--version")),
    "tilec --list-targets",
    "tilec --print-pipeline -tsm_80",
    "tilec k.mlir -tsm_80 -o-",
    "tilec k.mlir -tsm_80 -o/dev/stdout",
    "tilec k.mlir -tsm_80 --explain -oout",
    "tilec k.mlir -tsm_80 --metadata=- -oout",
    "tilec-sim k.mlir -tsm_80 x=x.npy factor=2 --stats --save=x=out",
    "tilec-run k.json x=x.npy factor=2 --bench --save=x=out",
    "tilec-link k.json -o-",
    "tilec-opt plain.mlir",
    "tilec-opt --list-ops",
    "tilec-opt --list-passes",
    "tilec-opt --show-dialects",
]


class WriterTest(WorkspaceTest):
    def setUp(self):
        super().setUp()
        self.write("k.mlir", (EXAMPLES / "scale.mlir").read_text())
        self.write("plain.mlir", "func.func private @f()\n")
        self.write("words", "-DN=128")
        self.write("flags", "--cse")
        self.write("k.toml", 'target = "sm_80"')
        self.put(x=np.ones(4, np.float32))
        self.call("tilec", "k.mlir", "-tvulkan1.2")
        self.out = self.write("out", "older")

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def test_no_input_is_overwritten_by_any_name(self):
        for command, inputs in COMMANDS.items():
            for name in inputs:
                (self.folder / "soft").symlink_to(name)
                (self.folder / "hard").hardlink_to(self.folder / name)
                before = self.files()
                for alias in f"./{name}", "soft", "hard":
                    with self.subTest(command + alias, input=name):
                        done = self.call(*(command + alias).split(), status=2)
                        self.assertIn("would be overwritten", done.stderr)
                        self.assertEqual(self.files(), before)
                for link in "soft", "hard":
                    (self.folder / link).unlink()

    def test_a_source_on_standard_input_is_spared(self):
        self.call("sh", "-c", "tilec - -tsm_80 -o k.mlir < k.mlir", status=2)

    def test_an_array_may_be_saved_over_itself(self):
        self.call("tilec-run", "k.json", "x=x.npy", "factor=2", "--save=x=x.npy")
        self.assertEqual(np.load(self.folder / "x.npy").tolist(), [2] * 4)

    def test_a_replaced_file_keeps_its_mode(self):
        for command in COMMANDS:
            for mode in 0o600, 0o775:
                with self.subTest(command, mode=mode):
                    self.write("out", "older").chmod(mode)
                    self.call(*(command + "out").split())
                    self.assertNotEqual(self.out.read_bytes(), b"older")
                    self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), mode)

    def test_a_link_that_leads_back_to_itself(self):
        (self.folder / "loop").symlink_to("missing/../loop")
        done = self.call("tilec-link", "k.json", "-o", "loop", status=1, timeout=20)
        self.assertIn("Too many levels of symbolic links", done.stderr)

    def test_a_link_stays_a_link_even_if_its_target_is_new(self):
        (self.folder / "link").symlink_to("out")
        for command in COMMANDS:
            with self.subTest(command):
                self.out.unlink()
                self.call(*(command + "link").split())
                self.assertTrue((self.folder / "link").is_symlink() and self.out.stat().st_size)

    def test_a_full_disk(self):
        """A limit on the size of files fails a write halfway, as a full disk does."""
        before = self.files()
        for command in COMMANDS:
            with self.subTest(command):
                words = ["prlimit", "--fsize=10", *(command + "out").split()]
                done = self.call(*words, status=1, MESA_SHADER_CACHE_DISABLE="true")
                self.assertIn("File too large", done.stderr)
                self.assertEqual(self.files(), before)

    def test_an_interrupt_leaves_no_temporary(self):
        """The signal comes as the temporary file gets the mode of the one that it will replace."""
        before = self.files()
        for command in COMMANDS:
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
                fault = f"--inject=fchmod:signal={number.name}"
                self.trace(fault, *(command + "out").split(), status=-number)
                (self.folder / "trace.log").unlink()
                self.assertEqual(self.files(), before, command)

    def test_an_interrupt_while_a_pipe_holds_the_writer_up(self):
        """This signal goes to the process, and so perhaps not to the thread that writes."""
        os.mkfifo(self.folder / "pipe")
        before = self.files()
        words = ["tilec", "k.mlir", "-tsm_80", "-oout", "--metadata=pipe"]
        with subprocess.Popen(words, cwd=self.folder) as process:
            while process.poll() is None and self.files() == before:
                time.sleep(0.01)
            process.terminate()
        self.assertEqual((process.returncode, self.files()), (-signal.SIGTERM, before))

    def test_an_interrupt_between_two_renames_waits_for_both(self):
        words = ["tilec", "k.mlir", "-tvulkan1.2", "-DN=128"]
        self.trace("--inject=rename:signal=TERM:when=1", *words, status=-signal.SIGTERM)
        self.assertIn('"N": "128"', (self.folder / "k.json").read_text())
        self.call("tilec-link", "k.json", "-o/dev/null")

    def test_lost_standard_output_is_a_failure(self):
        reader, closed_pipe = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, closed_pipe)
        full = self.enterContext(open("/dev/full", "wb"))
        for command in PRINTING:
            for name, sink in dict(full=full, pipe=closed_pipe).items():
                with self.subTest(command, sink=name):
                    done = subprocess.run(
                        command.split(), cwd=self.folder, stdout=sink, stderr=subprocess.PIPE
                    )
                    self.assertEqual(done.returncode, 1, done.stderr)
                    self.assertRegex(done.stderr, b"No space left|Broken pipe")
                    self.assertNotIn(b"LLVM ERROR", done.stderr)
                    self.assertEqual(self.out.read_text(), "older")

    def test_closed_standard_output_is_a_failure(self):
        self.call("sh", "-c", "tilec-run k.json x=x.npy factor=2 --bench >&-", status=1)


if __name__ == "__main__":
    unittest.main()
