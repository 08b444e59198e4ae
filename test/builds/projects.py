"""A project outside the checkout."""

import pathlib
import shutil

from workspace import EXAMPLES, WorkspaceTest

RIGHT = "Vulkan: all 5000 elements are right\n"


class ProjectTest(WorkspaceTest):
    def copyProject(self, name):
        project = self.folder / name
        shutil.copytree(pathlib.Path(__file__).with_name("project"), project)
        for source in (
            "scale.mlir",
            "softmax.mlir",
            "matmul.mlir",
            "c/vulkan.c",
            "c/example.h",
            "c/vulkan_host.h",
        ):
            shutil.copy(EXAMPLES / source, project)
        (project / "options").write_text("--line-info\n")
        (project / "settings.toml").write_text("verbose = false\n")
        return project
