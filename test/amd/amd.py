"""What the tests of AMD's code share."""

import pathlib

import numpy as np
from workspace import WorkspaceTest, amd_chips

HERE = pathlib.Path(__file__).resolve().parent
CHIPS = amd_chips()


class AmdTest(WorkspaceTest):
    def simulate(self, source, chip, *arguments, saved):
        saves = [f"--save={name}={name}.out.npy" for name in saved]
        self.call("tilec-sim", source, "-t", chip, *arguments, *saves)
        return [np.load(self.folder / f"{name}.out.npy") for name in saved]

    def disassemble(self, source, chip, *flags):
        """Leaves k.hsaco and k.json."""
        self.call("tilec", source, "-t", chip, *flags, "-o", "k.hsaco")
        return self.call("llvm-objdump-22", "-d", "k.hsaco").stdout

    def notes(self, name):
        return self.call("llvm-readelf-22", "--notes", name).stdout
