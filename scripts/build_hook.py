"""Hatch runs this to build the canvas into a wheel, so that no bundle is ever committed."""

import runpy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILT = "api/static"
NOT_SOURCES = shutil.ignore_patterns("node_modules", "generated")


class CanvasHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Builds in a copy, which leaves a developer's own node_modules as it is."""
        root = Path(self.root)
        self._scratch = tempfile.TemporaryDirectory(prefix="tracewalk-canvas-")
        scratch = Path(self._scratch.name)
        sources = shutil.copytree(root / "canvas", scratch / "canvas", ignore=NOT_SOURCES)
        built = (root if version == "editable" else scratch) / BUILT

        npm = runpy.run_path(str(root / "scripts/npm.py"))["npm"]
        npm("ci", "--omit=dev", folder=sources)
        npm("run", "build", "--", "--outDir", built, folder=sources)
        if version != "editable":
            build_data["force_include"][str(built)] = BUILT

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
