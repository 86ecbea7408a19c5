"""scripts/with-tools, on a PATH that holds only stubs, so that nothing real is installed."""

import shutil
import subprocess
import tomllib

import pytest

from support.sealed import ROOT

RUST = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
TOOLS = ("make", "cc", "python3", "rustc", "cargo")
INSTALL_RUST = f"rustup toolchain install {RUST} --no-self-update --profile minimal --component clippy,rustfmt"
APT_INSTALL = "apt-get install --yes --no-install-recommends ca-certificates"


class Machine:
    """Begins with every tool, no installer, and root as its user."""

    def __init__(self, home):
        self.home = home
        self.bin = home / "bin"
        self.cargo_bin = home / ".cargo/bin"
        self.shelf = home / "shelf"
        for folder in (self.bin, self.cargo_bin, self.shelf):
            folder.mkdir(parents=True)
        (home / "log").touch()
        for program in ("sh", "sed", "dirname", "env", "cp"):
            (self.bin / program).symlink_to(shutil.which(program))
        for folder in (self.bin, self.shelf):
            for program in TOOLS:
                self.stub(program, f"echo 'rustc {RUST}.0 (stub)'" if program == "rustc" else "", folder)
        self.stub("id", "echo 0")
        self.stub("job", 'printf "%s|" "$PYTHON" "$RUSTUP_TOOLCHAIN" "$@"; exit 7')

    def stub(self, name, body="", folder=None):
        path = (folder or self.bin) / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def installer(self, name, body="", folder=None):
        """A stub whose calls are logged."""
        self.stub(name, f'echo "{name} $*" >> "$HOME/log"\n{body}', folder)

    def remove(self, *programs):
        """Returns the shell command that brings them back."""
        for program in programs:
            (self.bin / program).unlink()
        return f"cd {self.shelf} && cp {' '.join(programs)} {self.bin}"

    def run(self, *arguments, **variables):
        env = {"PATH": str(self.bin), "HOME": str(self.home), **variables}
        command = [ROOT / "scripts/with-tools", *arguments]
        return subprocess.run(command, env=env, cwd=self.home, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def log(self):
        return (self.home / "log").read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_with_nothing_missing_it_only_runs_the_command(machine):
    for name in ("apt-get", "dnf", "brew", "sudo", "curl", "rustup"):
        machine.installer(name)

    done = machine.run("job", "a b", "")

    assert (done.returncode, done.stdout, done.stderr) == (7, "python3||a b||", "")
    assert machine.log() == []


def test_an_old_python3_is_passed_over_and_a_chosen_one_is_kept(machine):
    machine.stub("python3", "exit 1")
    machine.stub("python3.12")
    machine.stub("mine")

    assert machine.run("job").stdout == "python3.12||"
    assert machine.run("job", PYTHON="mine").stdout == "mine||"


@pytest.mark.parametrize(
    ("manager", "missing", "calls"),
    [
        ("apt-get", ["make"], ["apt-get update", f"{APT_INSTALL} make"]),
        ("apt-get", ["cc", "python3"], ["apt-get update", f"{APT_INSTALL} gcc libc6-dev python3-venv"]),
        ("dnf", ["make", "cc", "python3"], ["dnf install --assumeyes ca-certificates make gcc python3.12"]),
        ("brew", ["python3"], ["brew install python@3.12"]),
    ],
)
def test_it_installs_only_what_is_missing(machine, manager, missing, calls):
    machine.installer(manager, machine.remove(*missing))

    done = machine.run("job")

    assert (done.returncode, done.stdout) == (7, "python3||")
    assert done.stderr.startswith("with-tools: installing ")
    assert machine.log() == calls


def test_apt_is_asked_for_python_3_11_where_it_has_that(machine):
    machine.installer("apt-get", machine.remove("python3"))
    machine.stub("apt-cache")

    assert machine.run("job").returncode == 7
    assert machine.log()[-1] == f"{APT_INSTALL} python3.11-venv"


def test_a_user_who_is_not_root_needs_sudo(machine):
    machine.stub("id", "echo 1000")
    machine.installer("dnf", machine.remove("make"))
    install = "dnf install --assumeyes ca-certificates make"

    refused = machine.run("job")
    machine.installer("sudo", '"$@"')

    assert refused.returncode == 1
    assert f"run this as root, then try again: {install}" in refused.stderr
    assert machine.run("job").returncode == 7
    assert machine.log() == [f"sudo {install}", install]


def test_a_failed_installation_stops_it(machine):
    machine.remove("make")
    machine.installer("apt-get", "exit 100")

    done = machine.run("job")

    assert (done.returncode, done.stdout) == (100, "")


def test_an_old_rust_gets_a_toolchain_beside_it_once(machine):
    installed = f'[ -e "$HOME/installed" ] && [ "$RUSTUP_TOOLCHAIN" = {RUST} ]'
    machine.stub("rustc", f"if {installed}; then echo rustc {RUST}.0; else echo rustc 1.9.0; fi")
    machine.installer("rustup", ': > "$HOME/installed"')

    first, second = machine.run("job"), machine.run("job")

    assert first.stdout == second.stdout == f"python3|{RUST}|"
    assert (first.stderr, second.stderr) == (f"with-tools: installing Rust {RUST} with rustup\n", "")
    assert machine.log() == [INSTALL_RUST]


def test_without_any_rust_it_installs_rustup_once(machine):
    machine.remove("rustc", "cargo")
    machine.installer("rustup", f"cd {machine.shelf} && cp rustc cargo {machine.cargo_bin}", machine.shelf)
    machine.installer("curl", f"echo cp {machine.shelf}/rustup {machine.cargo_bin}")

    assert machine.run("job").returncode == machine.run("job").returncode == 7

    download, install = machine.log()
    assert download.endswith(" https://sh.rustup.rs")
    assert install == INSTALL_RUST


def test_on_an_unknown_system_it_names_what_to_install(machine):
    machine.remove(*TOOLS)

    done = machine.run("job")

    assert (done.returncode, done.stdout) == (1, "")
    assert f"make, a C compiler, Python 3.11 or later with venv, curl (to install Rust {RUST})" in done.stderr


def test_it_needs_a_command(machine):
    done = machine.run()

    assert done.returncode == 2
    assert "usage:" in done.stderr
