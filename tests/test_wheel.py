import os
import subprocess
import sys
import zipfile

from tests.support.recipes import skirmish
from tests.support.shared import ROOT

PROGRAM = """
from google.protobuf import descriptor_pb2, descriptor_pool

theirs = descriptor_pb2.FileDescriptorProto(name="demo.proto")
theirs.message_type.add(name="CDemoPacket")
descriptor_pool.Default().Add(theirs)

import protos, specs
import runtime.decode

print(specs.owner, protos.owner, runtime.decode.__file__)
print(runtime.decode.open("match.dem").state().entities[1]["health"])
"""


def test_the_wheel_works_beside_a_users_own_specs_protos_and_messages(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site, work = tmp_path / "site", tmp_path / "work"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    assert {path.name for path in site.glob("[!d]*")} == {"grammar", "runtime"}

    for package in ("specs", "protos"):
        (work / package).mkdir(parents=True)
        (work / package / "__init__.py").write_text("owner = 'user'")
    (work / "match.dem").write_bytes(skirmish().finish())
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=work, env=environment, capture_output=True, text=True
    )
    assert done.stdout.split() == ["user", "user", str(site / "runtime/decode.py"), "94"], (
        done.stderr
    )
