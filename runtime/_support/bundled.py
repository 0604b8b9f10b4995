"""Where the package and its data are. In a checkout, `specs/` and `protos/` lie beside it."""

from pathlib import Path

import runtime

PACKAGE = Path(runtime.__file__).resolve().parent
_ROOT = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent

SPECS = _ROOT / "specs"
COMPILED_PROTOS = _ROOT / "protos" / "compiled.binpb"
