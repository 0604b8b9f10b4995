"""The package as users get it. DEMOGRAM_FRESH_INSTALL=1 also installs it with pip, twice."""

import os
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution

import pytest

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


def run(*command, folder, site="", **variables):
    environment = {**os.environ, "PYTHONPATH": str(site), **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = ["-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    run(sys.executable, *build, folder=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def site(wheel):
    zipfile.ZipFile(wheel).extractall(folder := wheel.with_name("site"))
    return folder


def from_example_to_report(*demogram, **where):
    """The package carries its kernel, so none is compiled and cached."""
    where["DEMOGRAM_CACHE"] = str(cache := where["folder"] / "cache")
    run(*demogram, "example", "match.dem", **where)
    assert "Radiant victory" in run(*demogram, "parse", "match.dem", **where)
    run(*demogram, "report", "match.dem", "--out", "match.html", **where)
    page = (where["folder"] / "match.html").read_text("utf-8")
    assert "Radiant victory" in page and "plotly.js v" in page and 'id="slider"' in page
    assert not cache.exists()


def test_the_wheel_works_beside_a_users_own_specs_protos_and_messages(site, tmp_path):
    assert {path.name for path in site.glob("[!d]*")} == {"grammar", "runtime"}
    assert (site / "runtime/py.typed").exists()
    assert sorted(path.suffix for path in site.rglob("prebuilt/*")) == [".bc", ".bin", ".bin"]
    for package in ("specs", "protos"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("owner = 'user'")
    (tmp_path / "match.dem").write_bytes(skirmish().finish())
    printed = run(sys.executable, "-c", PROGRAM, folder=tmp_path, site=site)
    assert printed.split() == ["user", "user", str(site / "runtime/decode.py"), "94"]


def test_the_wheels_command_runs_outside_the_checkout(site, tmp_path):
    (script,) = Distribution.at(next(site.glob("*.dist-info"))).entry_points
    assert script.name == "demogram"
    program = f"import {script.module} as m; assert {str(site)!r} in m.__file__; m.{script.attr}()"
    from_example_to_report(sys.executable, "-c", program, folder=tmp_path, site=site)


def test_the_wheel_tests_a_users_spec_and_leaves_nothing_behind(site, tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "fix.toml").write_text("game = 'csgo'\ntypes.Tilt_t = 'u(9)'")
    command = sys.executable, "-m", "runtime", "specs", "--test", "--examples=3", "--spec=fix.toml"
    printed = run(*command, folder=folder, site=site, DEMOGRAM_CACHE=str(tmp_path / "cache"))
    assert "passed    [types.Tilt_t]  Tilt_t as u(9)" in printed
    assert [path.name for path in folder.iterdir()] == ["fix.toml"]


if os.environ.get("DEMOGRAM_FRESH_INSTALL"):

    @pytest.mark.parametrize("source", ["wheel", "git"])
    def test_a_fresh_environment_runs_the_command(source, wheel, tmp_path):
        """From git, this installs the last commit."""
        run(sys.executable, "-m", "venv", "fresh", folder=tmp_path)
        package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
        run(tmp_path / "fresh/bin/pip", "install", package, folder=tmp_path)
        from_example_to_report(tmp_path / "fresh/bin/demogram", folder=tmp_path)
