"""Where `specs/` and `protos/` are: inside this package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

SPECS = _ROOT / "specs"
COMPILED_PROTOS = _ROOT / "protos" / "compiled.binpb"
