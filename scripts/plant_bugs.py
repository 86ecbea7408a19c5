"""Plants one real bug at a time in a copy of the source, and checks that the quick simulation catches it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUGS = Path(__file__).with_name("planted_bugs.toml")


@dataclass(frozen=True)
class Bug:
    name: str
    test: str
    file: str
    sound: str
    broken: str


def stale_entries(bugs: list[Bug], src: Path) -> Iterator[str]:
    """What no longer fits the source: each sound text must occur exactly once, and each test must exist."""
    simulation = "".join(path.read_text(encoding="utf-8") for path in (src / "sim").rglob("*.rs"))
    for bug in bugs:
        if not re.search(rf"\b{bug.test.rpartition('::')[2]}\b", simulation):
            yield f"{bug.name}: src/sim has no test {bug.test}"
        path = src / bug.file
        count = path.read_text(encoding="utf-8").count(bug.sound) if path.is_file() else 0
        if count != 1:
            yield f"{bug.name}: src/{bug.file} holds {bug.sound!r} {count} times, not once"


def failing_case(copy: Path, *filters: str) -> str | None:
    """The seed or the test that failed, if one did."""
    command = ["cargo", "test", "--locked", "--workspace", "--all-targets", "--", *filters]
    run = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)
    if not re.search(r"^running [1-9]", run.stdout, re.MULTILINE):
        sys.exit(f"{filters[0]} did not run:\n{run.stderr}")
    if run.returncode == 0:
        return None
    case = re.search(r"CASE=(\S+)", run.stdout) or re.search(r"^test (\S+) \.\.\. FAILED", run.stdout, re.MULTILINE)
    return case[1] if case else sys.exit(f"{filters[0]} ended without a result:\n{run.stderr}")


def catching_case(bug: Bug, copy: Path) -> str | None:
    """Runs the bug's own test, and the rest of the simulation only if that passes."""
    path = copy / "src" / bug.file
    original = path.read_bytes()
    path.write_bytes(original.replace(bug.sound.encode(), bug.broken.encode()))
    own = f"sim::{bug.test}"
    case = failing_case(copy, own)
    if case is None and (other := failing_case(copy, "sim::", "--skip", own)):
        case = f"{other}, not by {bug.test}"
    path.write_bytes(original)
    return case


def plant(bugs: list[Bug]) -> int:
    """Returns how many were missed."""
    os.environ.setdefault("CARGO_TARGET_DIR", str(ROOT / "target"))
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("src", "tools", ".cargo"):
            shutil.copytree(ROOT / name, copy / name, copy_function=shutil.copyfile)
        for name in ("Cargo.toml", "Cargo.lock"):
            shutil.copyfile(ROOT / name, copy / name)
        try:
            # A test that fails anyway would seem to catch every bug.
            if case := failing_case(copy, "sim::"):
                sys.exit(f"{case} fails with no bug planted")
            for bug in bugs:
                print(f"{bug.name}: ", end="", flush=True)
                case = catching_case(bug, copy)
                print(f"caught by {case}" if case else "MISSED", flush=True)
                missed += case is None
        finally:
            # Cargo may take the last planted build for the checkout's own, unless a source is newer.
            (ROOT / "src/main.rs").touch()
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a bug's name, or a part of it (default: all)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="only check that each bug fits the source; builds nothing")
    mode.add_argument("--list", action="store_true", help="print each bug's name and test")
    args = parser.parse_args()
    known = [Bug(**entry) for entry in tomllib.loads(BUGS.read_text(encoding="utf-8"))["bug"]]
    for name in args.names:
        if not any(name in bug.name for bug in known):
            parser.error(f"no bug has {name!r} in its name; --list shows them")
    bugs = [bug for bug in known if not args.names or any(name in bug.name for name in args.names)]
    if args.list:
        print("\n".join(f"{bug.name}: {bug.test}" for bug in bugs))
        return 0
    if stale := list(stale_entries(bugs, ROOT / "src")):
        sys.exit("\n".join(stale))
    return 0 if args.check else int(plant(bugs) > 0)


if __name__ == "__main__":
    sys.exit(main())
