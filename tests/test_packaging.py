"""Installed from a wheel or a git URL, outside the checkout, the package has all that it needs."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
SHIPPED = {"templates": "templates", "configs": "demo/configs"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_under(folder):
    found = (file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


@pytest.fixture
def source(tmp_path):
    """A copy of the work tree, so that uncommitted changes are tested too."""
    copy = tmp_path / "source"
    for name in ("reportgen", *SHIPPED):
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def assert_demo_runs(site, folder):
    """-S keeps the checkout's editable install out of sight; its dependencies are lent through PYTHONPATH."""
    for name, packaged in SHIPPED.items():
        assert files_under(site / "reportgen" / packaged) == files_under(ROOT / name)
    paths = [str(site), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    folder.mkdir()
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    run(sys.executable, "-S", site / "bin" / "reportgen", "demo", "examples", cwd=folder, env=env)
    for name in ("card-default", "campaign-response", "loan-monitoring"):
        assert (folder / "examples" / "outputs" / name / "report.pdf").read_bytes().startswith(b"%PDF")


def test_a_wheel_built_from_the_sdist(source, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", source)
    run(*PIP, tmp_path / "site", *source.glob("dist/*.whl"))
    assert_demo_runs(tmp_path / "site", tmp_path / "elsewhere")


def test_a_git_url(source, tmp_path, program):
    git = [program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *arguments, cwd=source)
    run(*PIP, tmp_path / "site", f"git+{source.as_uri()}")
    assert_demo_runs(tmp_path / "site", tmp_path / "elsewhere")


def test_a_clone_made_without_links_gives_a_whole_wheel(source):
    for name, packaged in SHIPPED.items():
        (link := source / "reportgen" / packaged).unlink()
        link.write_text(f"../{name}")
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", source)
    with zipfile.ZipFile(*source.glob("dist/*.whl")) as wheel:
        expected = {f"reportgen/{SHIPPED[name]}/{file}" for name in SHIPPED for file in files_under(ROOT / name)}
        assert expected <= set(wheel.namelist())
