"""Hatch's build hook, which compiles the kernel into the package. It is not installed itself.

The wheel stays valid on every platform: each file is named by a hash of what it is for, and the
loader compiles whatever it does not find.
"""

import compileall
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What compiling imports. The project's other dependencies would only make the build slower.
_NEEDED = {"bitstring", "construct", "filelock", "llvmlite", "numba", "numpy", "platformdirs"}


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the compiled kernel to a wheel, or to the clone for an editable install."""

    def dependencies(self) -> list[str]:
        declared = self.metadata.core.dependencies
        return [one for one in declared if re.split(r"[^\w-]", one)[0] in _NEEDED]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        sys.path.insert(0, self.root)
        try:
            from runtime._core.fast.kernel import cache, loader

            prebuilt = loader.prebuilt_files()
        except (ImportError, OSError, RuntimeError) as error:
            self.app.display_warning(f"the first run will have to compile the kernel: {error}")
            return
        if version == "editable":
            folder = cache.PREBUILT
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            # pip compiles the modules that it installs, but not those that stay in the clone.
            for package in ("grammar", "runtime"):
                compileall.compile_dir(Path(self.root, package), quiet=2)
        else:
            folder = Path(self._scratch.name)
            inside = cache.PREBUILT.relative_to(Path(self.root).resolve())
            build_data["force_include"][str(folder)] = inside.as_posix()
        for name, data in prebuilt.items():
            cache.write(folder / name, data)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
