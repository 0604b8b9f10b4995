"""Compile the .proto files here into compiled.binpb. With --check, only say if it is current.

The result is a descriptor set, which the runtime loads into a pool of its own: users need no
protoc, and other packages' copies of Valve's messages cannot clash with ours.

Conventions in the .proto files: enums are open and nothing is required, so that a newer replay
still parses, and text that players can choose is `bytes`, since it need not be UTF-8. Such
fields are marked `debug_redact`, which is how tables know to show them as text.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
COMPILED = HERE / "compiled.binpb"


def compile_protos() -> bytes:
    sources = sorted(path.name for path in HERE.glob("*.proto"))
    with TemporaryDirectory() as folder:
        output = Path(folder, COMPILED.name)
        if protoc.main(["protoc", f"-I{HERE}", "--include_imports", f"-o{output}", *sources]):
            sys.exit("protoc failed")
        return output.read_bytes()


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        if compile_protos() != COMPILED.read_bytes():
            sys.exit(f"{COMPILED.name} is out of date: run python protos/compile.py")
    elif sys.argv[1:]:
        sys.exit(__doc__)
    else:
        COMPILED.write_bytes(compile_protos())
