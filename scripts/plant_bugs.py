"""Plants one real bug at a time in a copy of the source, and checks that the quick simulation catches it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Bug:
    name: str
    test: str
    file: str
    sound: str
    broken: str


BUGS = [
    Bug(
        "trust EMR's reply to a termination",
        "emr_terminate",
        "commands/emr/terminate.rs",
        "(Ok(()), Need::Terminate) => cluster.accepted = Some(Instant::now()),",
        "(Ok(()), Need::Terminate) => cluster.target.confirm(),",
    ),
    Bug(
        "take a lost reply for a failure",
        "emr_terminate",
        "engine/converge.rs",
        "Err(Stop::Fault(fault)) if fault.is_passing() =>",
        "Err(Stop::Fault(fault)) if fault.is_passing() && !fault.may_have_applied() =>",
    ),
    Bug(
        "end an idle cluster on an old look",
        "emr_terminate",
        "commands/emr/terminate.rs",
        "self.options.must_be_idle() && self.run.mode == Mode::Apply;",
        "false;",
    ),
    Bug(
        "trust S3's reply to a put",
        "s3_put",
        "s3/upload/object.rs",
        "self.history.receipt = Some(receipt);",
        "self.history.receipt = Some(receipt); self.confirm(Some(Stored::default())); return Err(Stop::Deadline);",
    ),
    Bug(
        "resend a put without a condition",
        "s3_put",
        "s3/upload/history.rs",
        "Seen::Absent => Ok(self.send_if(Condition::IfAbsent, rules)),",
        "Seen::Absent => Ok(self.send_if(Condition::Always, rules)),",
    ),
    Bug(
        "compare objects by size alone",
        "s3_put",
        "s3/source/content.rs",
        "Some(ours) if ours == theirs =>",
        "Some(ours) if ours.len() == theirs.len() =>",
    ),
    Bug(
        "take an unknown error for absence",
        "eks_teardown",
        "teardown/finder.rs",
        "if matches!(query, Query::Named(_)) && of.is_not_found(&fault) =>",
        "if !fault.is_passing() =>",
    ),
    Bug(
        "match a cluster's name by prefix",
        "eks_teardown",
        "commands/eks/marks.rs",
        "match (names == cluster, owns)",
        "match (names.starts_with(cluster), owns)",
    ),
    Bug(
        "trust a mark in any VPC",
        "eks_teardown",
        "commands/eks/scope.rs",
        "self.vpcs.is_empty() || resource.vpc",
        "resource.vpc.is_some() || resource.vpc",
    ),
    Bug(
        "skip the last search",
        "eks_teardown",
        "commands/eks/teardown.rs",
        "if self.plan_is_fresh.take() {",
        "if self.plan_is_fresh.take() || self.search.ledger.has_changed_any() {",
    ),
    Bug(
        "leave out the anchor",
        "eks_teardown",
        "commands/eks/teardown.rs",
        "self.search.anchor().await?;",
        "",
    ),
    Bug(
        "delete what was kept once its user lets go",
        "eks_teardown",
        "commands/eks/ownership.rs",
        "match scope.keeping(&own) {",
        "match scope.keeping(&own).filter(|_| false) {",
    ),
    Bug(
        "delete on a look from before an outage",
        "eks_teardown",
        "teardown/removal.rs",
        "if self.looked.elapsed() > self.oldest_look {",
        "if self.looked.elapsed() > self.oldest_look * 100 {",
    ),
    Bug(
        "mint a new token on a retry",
        "ec2_launch",
        "commands/ec2/launch/ordering.rs",
        "attempt.replaces.as_deref(), attempt.number);",
        "attempt.replaces.as_deref(), self.run.board.requests.get() as u32);",
    ),
    Bug(
        "top up with the whole count",
        "ec2_launch",
        "commands/ec2/orders.rs",
        "attempt.count.saturating_sub(gained)",
        "if gained < attempt.count { attempt.count } else { 0 }",
    ),
    Bug(
        "match a launch's name by prefix",
        "ec2_teardown",
        "commands/ec2/teardown.rs",
        "_ if resource.tag(marks::LAUNCH) != Some(self.name) =>",
        "_ if !resource.tag(marks::LAUNCH).is_some_and(|name| name.starts_with(self.name)) =>",
    ),
]


def catching_case(bug: Bug, copy: Path) -> str | None:
    """The seed that caught the bug, if one did."""
    path = copy / "src" / bug.file
    source = path.read_text()
    if source.count(bug.sound) != 1:
        sys.exit(f"src/{bug.file} no longer holds exactly one {bug.sound!r}")
    path.write_text(source.replace(bug.sound, bug.broken))
    command = ["cargo", "test", "--locked", "--workspace", "--all-targets", f"sim::{bug.test}_keeps"]
    run = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)
    path.write_text(source)
    if "running 1 test" not in run.stdout:
        sys.exit(f"with {bug.name!r} planted, the test did not run:\n{run.stderr}")
    case = re.search(r"CASE=(\S+)", run.stdout)
    return case[1] if case else None


def main(wanted: list[str]) -> int:
    os.environ.setdefault("CARGO_TARGET_DIR", str(ROOT / "target"))
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("src", "tools"):
            shutil.copytree(ROOT / name, copy / name, copy_function=shutil.copyfile)
        for name in ("Cargo.toml", "Cargo.lock"):
            shutil.copyfile(ROOT / name, copy / name)
        try:
            for bug in (bug for bug in BUGS if not wanted or any(word in bug.name for word in wanted)):
                case = catching_case(bug, copy)
                print(f"{bug.name}: {f'caught by {case}' if case else 'MISSED'}", flush=True)
                missed += case is None
        finally:
            # Cargo may take the last planted build for the checkout's own, unless a source is newer.
            (ROOT / "src/main.rs").touch()
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
