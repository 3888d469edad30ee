"""The package as it is installed, and the direction of its imports."""

import ast
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# A folder may import from those below its own line, and from the top-level modules.
LAYERS = [
    {"cli", "commands"},
    {"web"},
    {"experiment"},
    {"corpus", "eval", "moses", "nmt", "smt"},
    {"text"},
]
SIDEWAYS = {("moses", "smt"), ("cli", "commands")}
PACKAGES = set().union(*LAYERS) - {"cli"}


def shipped_files():
    """Every file of the package, found without trusting pyproject.toml."""
    files = [*ROOT.glob("*.py"), ROOT / "py.typed"]
    for folder in PACKAGES:
        files += [path for path in (ROOT / folder).rglob("*") if path.is_file()]
    return [
        path.relative_to(ROOT)
        for path in files
        if "__pycache__" not in path.parts and path.suffix != ".mk"
    ]


def depth(part):
    return next((number for number, layer in enumerate(LAYERS) if part in layer), len(LAYERS))


def imported_parts(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("targman."))


def test_imports_run_one_way():
    wrong = [
        f"{path} imports {part}"
        for path in shipped_files()
        if path.suffix == ".py" and path != Path("__init__.py")
        for home in [path.parts[0].removesuffix(".py")]
        for part in imported_parts(path)
        if part != home
        and depth(part) <= min(depth(home), len(LAYERS) - 1)
        and (home, part) not in SIDEWAYS
    ]
    assert wrong == []


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for path in [*shipped_files(), "pyproject.toml", "README.md", "LICENSE"]:
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, source / path)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-P", "-c", build], cwd=source, check=True, capture_output=True)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_file(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if name.startswith("targman/")}
    assert names == {f"targman/{path.as_posix()}" for path in shipped_files()}


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from targman.cli import main; "
        "main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True
    )
    assert "translate" in run.stdout
    assert {"numpy", "numba", "regex", "rich", "torch"}.isdisjoint(
        run.stdout.splitlines()[-1].split()
    )
