"""demogram's runtime. Import `runtime.decode`; whatever starts with an underscore is private."""

import sys as _sys

from runtime._moved import MovedModules as _MovedModules

__version__ = "0.2.0"

# First, since an upgraded clone may still have the old folders, with only bytecode in them.
_sys.meta_path.insert(0, _MovedModules())
