"""The list of planted bugs keeps up with the source. Planting them takes a build each, so only the list is checked."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "scripts/plant_bugs.py"
ONE_BUG = '[[bug]]\nname = "a bug"\ntest = "its_test"\nfile = "code.rs"\nsound = "a < b"\nbroken = "true"\n'


def run(*args: str, script: Path = SCRIPT) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, script, *args], capture_output=True, text=True, check=False)


def test_every_bug_fits_the_source():
    checked = run("--check")
    assert checked.returncode == 0, checked.stderr


def test_every_scene_has_a_bug():
    scenes = set(re.findall(r'(\w+): "[\w-]+", \d+,', (ROOT / "src/sim/mod.rs").read_text(encoding="utf-8")))
    named = {line.rpartition(": ")[2] for line in run("--list").stdout.splitlines()}
    assert scenes
    assert not scenes - named


@pytest.mark.parametrize(
    ("code", "simulation", "complaint"),
    [
        ("a <= b", "fn its_test()", "src/code.rs holds 'a < b' 0 times, not once"),
        ("a < b && a < b", "fn its_test()", "src/code.rs holds 'a < b' 2 times, not once"),
        (None, "fn its_test()", "src/code.rs holds 'a < b' 0 times, not once"),
        ("a < b", "fn its_test_renamed()", "src/sim has no test its_test"),
    ],
)
def test_a_bug_that_no_longer_fits_is_named(tmp_path, code, simulation, complaint):
    files = {"scripts/planted_bugs.toml": ONE_BUG, "src/code.rs": code, "src/sim/mod.rs": simulation}
    for name, text in files.items():
        if text is not None:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")

    checked = run("--check", script=Path(shutil.copy(SCRIPT, tmp_path / "scripts")))

    assert (checked.returncode, checked.stderr) == (1, f"a bug: {complaint}\n")


def test_a_name_that_matches_no_bug_is_refused():
    assert run("--check", "no such bug").returncode == 2
