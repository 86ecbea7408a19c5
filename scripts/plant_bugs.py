"""Plants one real bug at a time in a copy of the source, and checks that the quick simulation catches it."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

EMR = "emr_terminate_keeps_its_promises"
SERVERLESS = "emr_serverless_keeps_its_promises"
S3 = "s3_put_keeps_its_promises"
MIRROR = "s3_mirror_keeps_its_promises"
PROTECTION = "s3_put_confirms_only_what_is_protected"
EKS = "eks_teardown_keeps_its_promises"
DNS = "eks_teardown_deletes_only_its_records"
BILL = "eks_teardown_deletes_only_its_stacks_and_network"
LAUNCH = "ec2_launch_keeps_its_promises"
TEARDOWN = "ec2_teardown_keeps_its_promises"
PLAN_EMR = "emr_terminate_keeps_to_its_plan"
PLAN_EKS = "eks_teardown_keeps_to_its_plan"
PLAN_EXPIRED = "ec2_teardown_keeps_to_its_plan"


@dataclass(frozen=True)
class Edit:
    file: str
    sound: str
    broken: str


@dataclass(frozen=True)
class Bug:
    name: str
    test: str
    """The test under `sim::` that should catch it."""
    edit: Edit
    second_guard: Edit | None = None
    """Takes out another check that would stop the same write."""

    @property
    def edits(self) -> list[Edit]:
        return [self.edit, self.second_guard] if self.second_guard else [self.edit]


BUGS = [
    # EMR Serverless.
    Bug(
        "take a stopping application for stopped",
        SERVERLESS,
        Edit("resources/application.rs", '"STOPPING" => Phase::Leaving', '"STOPPING" => Phase::Ready'),
    ),
    Bug(
        "take a queued job run for finished",
        SERVERLESS,
        Edit("resources/job_run.rs", '"SUCCESS" | "FAILED" |', '"SUCCESS" | "FAILED" | "QUEUED" |'),
    ),
    Bug(
        "believe the refusal of a repeated stop",
        SERVERLESS,
        Edit("resources/emr_serverless.rs", '&["ValidationException"]', "&[]"),
    ),
    Bug(
        "take any 404 for an application's end",
        SERVERLESS,
        Edit("commands/emr_serverless/owner.rs", "if was_deleted ||", "if was_deleted || was_seen ||"),
    ),
    Bug(
        "match an application only for the plan",
        SERVERLESS,
        Edit(
            "commands/emr_serverless/owner.rs",
            "self.selectors.is_none_or(",
            "self.first.borrow().is_some() || self.selectors.is_none_or(",
        ),
    ),
    Bug(
        "leave job runs out of the idle time",
        SERVERLESS,
        Edit("commands/emr_serverless/owner.rs", ".max(self.jobs.last_change.get())", ""),
    ),
    # Stacks and networks.
    Bug(
        "take a stack by its name alone",
        BILL,
        Edit(
            "commands/eks/stacks/search.rs",
            "!named.is_empty()",
            "named.len() < 9",
        ),
    ),
    Bug(
        "take a stack by its tag alone",
        BILL,
        Edit(
            "commands/eks/stacks/search.rs",
            'stack.label.starts_with(&format!("eksctl-{cluster}-"))',
            "!stack.label.is_empty()",
        ),
    ),
    Bug(
        "delete a stack that is older than the cluster",
        BILL,
        Edit(
            "commands/eks/stacks/search.rs",
            "if own >= cluster =>",
            "if own != cluster =>",
        ),
    ),
    Bug(
        "take any detached internet gateway",
        BILL,
        Edit(
            "commands/eks/network/claims.rs",
            "(resource.vpc.is_none() && is_tagged)",
            "resource.vpc.is_none()",
        ),
    ),
    Bug(
        "release an address that no NAT gateway of the VPC had",
        BILL,
        Edit(
            "commands/eks/network/claims.rs",
            "resource.managed || !(is_tagged || self.of_gateways.contains(&own))",
            "resource.managed",
        ),
    ),
    Bug(
        "miss a user of the VPC that has no interface",
        BILL,
        Edit(
            "commands/eks/network/census.rs",
            "is_here(user) && !self.going",
            "is_here(user) && self.going",
        ),
    ),
    # DNS records.
    Bug(
        "take a name that ends like a load balancer's for it",
        DNS,
        Edit(
            "commands/eks/dns/claims.rs",
            'first == "dualstack" ||',
            'first == "dualstack" || first == "sub" ||',
        ),
    ),
    Bug(
        "miss an alias that begins with dualstack",
        DNS,
        Edit(
            "commands/eks/dns/claims.rs",
            'first == "dualstack" ||',
            'first == "" ||',
        ),
    ),
    Bug(
        "delete a TXT record that a stranger's record may need",
        DNS,
        Edit(
            "commands/eks/dns/claims.rs",
            "if is_of_type && !is_another_share {",
            "if false && is_of_type && !is_another_share {",
        ),
    ),
    Bug(
        "delete the TXT record of another share",
        DNS,
        Edit(
            "commands/eks/dns/claims.rs",
            "registry.identifier.is_none() || *share == registry.identifier",
            "share.is_some() || registry.identifier.is_none()",
        ),
    ),
    Bug(
        "take the next zone in the listing for the named one",
        DNS,
        Edit(
            "commands/eks/dns/zones.rs",
            "zones.retain(|zone| zone.name == name);",
            "zones.truncate(1);",
        ),
    ),
    Bug(
        "skip the pass before the load balancers",
        DNS,
        Edit(
            "commands/eks/dns/mod.rs",
            "} else if stage == LAST_PASS {",
            "} else if stage == LAST_PASS && false {",
        ),
    ),
    Bug(
        "let the load balancers go beside the last pass",
        DNS,
        Edit(
            "commands/eks/dns/mod.rs",
            "stage.after = &[instance::KIND, LAST_PASS];",
            "stage.after = &[];",
        ),
    ),
    # Replies, retries and ownership.
    Bug(
        "trust EMR's reply to a termination",
        EMR,
        Edit(
            "commands/emr/cluster.rs",
            "if need == Need::Terminate {",
            "if need == Need::Terminate { if outcome.is_ok() { self.target.confirm(); }",
        ),
    ),
    Bug(
        "take a lost reply for a failure",
        EMR,
        Edit(
            "engine/converge.rs",
            "if error.should_retry() =>",
            "if error.should_retry() && !error.may_have_applied() =>",
        ),
    ),
    Bug(
        "end an idle cluster on an old look",
        EMR,
        Edit("commands/emr/terminate.rs", "self.options.must_be_idle() && self.run.mode == Mode::Apply;", "false;"),
        Edit("commands/emr/survey.rs", "self.read_each(live, true, count)", "self.read_each(live, false, count)"),
    ),
    Bug(
        "trust S3's reply to a put",
        S3,
        Edit(
            "s3/upload/object/mod.rs",
            "self.history.receipt = Some(receipt);",
            "self.history.receipt = Some(receipt); self.confirm(Some(Stored::default())); return Err(Stop::Deadline);",
        ),
    ),
    Bug(
        "resend a put without a condition",
        S3,
        Edit(
            "s3/upload/history.rs",
            "Seen::Absent => Ok(self.send_if(Condition::IfAbsent, rules)),",
            "Seen::Absent => Ok(self.send_if(Condition::Always, rules)),",
        ),
    ),
    Bug(
        "compare objects by size alone",
        S3,
        Edit("s3/upload/compare.rs", "Some(ours) if ours == theirs =>", "Some(ours) if ours.len() == theirs.len() =>"),
    ),
    Bug(
        "take an unknown error for absence",
        EKS,
        Edit("teardown/finder.rs", "if names_one && of.is_not_found(&error) =>", "if !error.should_retry() =>"),
    ),
    Bug(
        "match a cluster's name by prefix",
        EKS,
        Edit("commands/eks/marks.rs", "match (names == cluster, owns)", "match (names.starts_with(cluster), owns)"),
    ),
    Bug(
        "trust a mark in any VPC",
        EKS,
        Edit(
            "commands/eks/scope.rs",
            "self.within.holds(resource.vpc.as_ref())",
            "resource.vpc.is_some() || self.within.holds(None)",
        ),
    ),
    Bug(
        "skip the last search",
        EKS,
        Edit(
            "teardown/driver.rs",
            "if std::mem::take(&mut self.has_looked) {",
            "if std::mem::take(&mut self.has_looked) || self.owner.inventory().has_changed_any() {",
        ),
    ),
    Bug(
        "leave out the teardown tag",
        EKS,
        Edit("commands/eks/teardown.rs", "self.search.tag_for_rerun().await", "Ok(())"),
    ),
    Bug(
        "delete what was kept once its user lets go",
        EKS,
        Edit(
            "commands/eks/ownership.rs",
            "match scope.dependencies.keeping(&own) {",
            "match scope.dependencies.keeping(&own).filter(|_| false) {",
        ),
    ),
    Bug(
        "delete on a look from before an outage",
        EKS,
        Edit(
            "teardown/removal.rs",
            "if self.looked.elapsed() > self.oldest_look {",
            "if self.looked.elapsed() > self.oldest_look * 100 {",
        ),
    ),
    Bug(
        "mint a new token on a retry",
        LAUNCH,
        Edit(
            "commands/ec2/launch/ordering.rs",
            "attempt.replaces.as_deref(), attempt.number);",
            "attempt.replaces.as_deref(), self.run.state.requests.get() as u32);",
        ),
    ),
    Bug(
        "top up with the whole count",
        LAUNCH,
        Edit(
            "commands/ec2/orders.rs",
            "attempt.count.saturating_sub(gained)",
            "if gained < attempt.count { attempt.count } else { 0 }",
        ),
    ),
    Bug(
        "match a launch's name by prefix",
        TEARDOWN,
        Edit(
            "commands/ec2/teardown.rs",
            "_ if resource.tag(marks::LAUNCH) != Some(self.name) =>",
            "_ if !resource.tag(marks::LAUNCH).is_some_and(|name| name.starts_with(self.name)) =>",
        ),
    ),
    # What others need, late writes, slow links and odd stores.
    Bug(
        "delete a profile that a foreign instance uses",
        EKS,
        Edit(
            "commands/eks/rules/profiles.rs",
            "foreign_user(scope, profile).map_or(",
            "foreign_user(scope, profile).filter(|_| false).map_or(",
        ),
    ),
    Bug(
        "end a kept group's warm pool",
        EKS,
        Edit("commands/eks/ownership.rs", ".filter(|(whole, _)| *whole != cluster::KIND);", ".filter(|_| false);"),
    ),
    Bug(
        "take a cluster with a pending step for idle",
        EMR,
        Edit("commands/emr/cluster.rs", "_ if count > 0 => Some(", "_ if count > 1 => Some("),
    ),
    Bug(
        "overlook stop protection",
        EKS,
        Edit("resources/instance.rs", "guards: &[NO_TERMINATION, NO_STOP],", "guards: &[NO_TERMINATION],"),
    ),
    Bug(
        "confirm a launch from stale reads",
        "ec2::a_launch_that_has_just_been_removed_is_not_confirmed_from_stale_reads",
        Edit("commands/ec2/launch/mod.rs", "Some(made) if made.proven || made.by_us =>", "Some(_) =>"),
    ),
    Bug(
        "replace a seen object without a condition",
        S3,
        Edit(
            "s3/upload/history.rs",
            "stored.etag.clone().map_or(Condition::Always, Condition::IfEtag)",
            "Condition::Always",
        ),
    ),
    Bug(
        "take a slow call for a silent one",
        S3,
        Edit("engine/watchdog.rs", "(last, quiet) = (now, Duration::ZERO);", "last = now;"),
    ),
    Bug(
        "let failing keys starve the rest",
        "s3::no_number_of_failing_keys_holds_up_the_rest",
        Edit("s3/store/bucket.rs", "failures >= FAILURES_TO_GIVE_WAY &&", "failures == u32::MAX &&"),
    ),
    Bug(
        "wait for a listing that keeps failing",
        S3,
        Edit("s3/store/bucket.rs", "|failures| failures >= FAILURES_TO_SKIP", "|failures| failures == u32::MAX"),
    ),
    Bug(
        "repeat a condition that the store always fails",
        S3,
        Edit("s3/upload/history.rs", "let has_failed = rules.reads_may_lag &&", "let has_failed = false &&"),
    ),
    Bug(
        "take a HEAD with no length for other content",
        S3,
        Edit(
            "s3/upload/compare.rs",
            "stored.size.is_some_and(|size| size != source.size)",
            "stored.size != Some(source.size)",
        ),
    ),
    # Plans, regions and selectors.
    Bug(
        "take an operator's answer for --yes",
        PLAN_EKS,
        Edit("engine/consent.rs", "Ok(Consent::ToPlan(Rc::new(plan)))", "Ok(Consent::ToRules)"),
    ),
    Bug(
        "take a saved plan for --yes",
        PLAN_EXPIRED,
        Edit("engine/consent.rs", "Some(Consent::ToPlan(plan.clone()))", "Some(Consent::ToRules)"),
    ),
    Bug(
        "give every region the first one's part",
        PLAN_EKS,
        Edit(
            "model/plan.rs", "item.region == region && item.owner", "item.region == plan.items[0].region && item.owner"
        ),
    ),
    Bug(
        "let one region's plan cover another's ids",
        PLAN_EMR,
        Edit(
            "commands/emr/plan.rs", "item.is_planned(CLUSTER) && item.region == *run.region", "item.is_planned(CLUSTER)"
        ),
        Edit("model/plan.rs", "item.region == region && item.owner", "item.owner"),
    ),
    Bug(
        "let a plan cover late resources of any kind",
        PLAN_EKS,
        Edit("model/plan.rs", "bound.late.contains(&kind)\n", "!bound.late.is_empty()"),
    ),
    Bug(
        "let a plan cover no replaced node",
        PLAN_EKS,
        Edit("commands/eks/teardown.rs", "else { &REPLACED }", "else { &[] }"),
    ),
    Bug("let a plan cover an unlisted node of any age", PLAN_EKS, Edit("model/plan.rs", "&& !is_older", "")),
    Bug(
        "write though the first search shows more than the plan",
        PLAN_EKS,
        Edit("teardown/inventory.rs", "error.code == NOT_IN_PLAN", "error.code.is_empty()"),
    ),
    Bug(
        "apply a plan for an earlier cluster",
        PLAN_EKS,
        Edit("commands/eks/teardown.rs", "OwnershipProof::Live => planned != found,", "OwnershipProof::Live => false,"),
        Edit("model/plan.rs", "(!is_made_anew ||", "(!is_made_anew || created.is_some() ||"),
    ),
    Bug(
        "let a selector add to a saved plan",
        PLAN_EMR,
        Edit(
            "commands/emr/plan.rs",
            "let search = async |run: &Run| match run.saved_plan() {",
            "let search = async |run: &Run| match run.saved_plan().filter(|_| false) {",
        ),
        Edit("commands/emr/mod.rs", "consent.part(", "crate::model::Consent::ToRules.part("),
    ),
    Bug(
        "tear down an EKS cluster that no longer matches",
        PLAN_EKS,
        Edit("commands/eks/teardown.rs", "if self.search.is_deselected.get() {", "if false {"),
    ),
    Bug(
        "end an EMR cluster that no longer matches",
        PLAN_EMR,
        Edit(
            "commands/emr/cluster.rs",
            "(_, false) => self.matching = Matching::Changed,",
            "(_, false) => self.matching = Matching::Matched(at),",
        ),
    ),
    Bug(
        "exclude a tag only in the same letter case",
        PLAN_EMR,
        Edit("select/selectors.rs", "a.trim().to_lowercase() == b.trim().to_lowercase()", "a == b"),
    ),
    Bug(
        "give a resource type a wrong error code",
        EKS,
        Edit("resources/eks.rs", "not_found: &[NOT_FOUND],", 'not_found: &["NotFoundException"],'),
    ),
    # Customer keys and locks.
    Bug(
        "trust a store to encrypt",
        PROTECTION,
        Edit("s3/upload/applied.rs", "if !wanted.encryption_holds_in(shown) {", "if false {"),
    ),
    Bug("trust a store to lock", PROTECTION, Edit("s3/upload/applied.rs", "Ok(lock) if holds(&lock) =>", "Ok(_) =>")),
    # Mirrors and moves.
    Bug("delete a key that has a source", MIRROR, Edit("s3/source/walk.rs", "!has_source && ", "")),
    Bug("delete a folder marker", MIRROR, Edit("s3/source/coverage.rs", "&& !is_marker ", "")),
    Bug("delete an excluded key", MIRROR, Edit("s3/source/coverage.rs", " && is_taken", "")),
    Bug("delete under a skipped path", MIRROR, Edit("s3/source/coverage.rs", "&& !was_skipped ", "")),
    Bug(
        "delete after a failed upload",
        MIRROR,
        Edit("commands/s3/put.rs", "outcome.is_ok() && targets.iter().all(went_well)", "outcome.is_ok()"),
    ),
    Bug(
        "send the last files after a failure",
        MIRROR,
        Edit("commands/s3/put.rs", " && first.iter().all(|(_, target)| went_well(target))", ""),
    ),
    Bug("delete without a condition", MIRROR, Edit("s3/mirror/sender.rs", "conditions: true,", "conditions: false,")),
    Bug(
        "delete a key that was rewritten",
        MIRROR,
        Edit("s3/mirror/stale.rs", "if !self.first.as_ref().is_some_and(is_same) {", "if self.first.is_none() {"),
    ),
    Bug(
        "miss a rewrite with the same bytes",
        "mirror_scenes::a_rewrite_with_the_same_bytes_stays",
        Edit("s3/mirror/stale.rs", " && first.modified == now.modified", ""),
    ),
    Bug(
        "forget an unfollowed link",
        "mirror_scenes::an_unfollowed_link_keeps_its_keys",
        Edit("s3/source/walk.rs", "return self.skip(relative);", "return;"),
    ),
    Bug(
        "forget a loop",
        "mirror_scenes::a_loop_and_an_excluded_dangling_link_keep_their_keys",
        Edit("s3/source/walk.rs", "self.skip(relative);\n            return self.warn(", "return self.warn("),
    ),
    Bug(
        "forget an excluded dangling link",
        "mirror_scenes::a_loop_and_an_excluded_dangling_link_keep_their_keys",
        Edit(
            "s3/source/walk.rs",
            "!metadata.as_ref().is_ok_and(|metadata| metadata.is_file() || metadata.is_dir())",
            "false",
        ),
    ),
    Bug(
        "mirror an empty source",
        "mirror_scenes::an_empty_source_deletes_nothing",
        Edit("s3/mirror/goal.rs", "root.is_empty && !options.allow_empty", "root.is_empty && false"),
    ),
    Bug(
        "allow one deletion too many",
        "mirror_scenes::too_many_deletions_stop_every_write",
        Edit("s3/mirror/goal.rs", "count > *most", "count > *most + 1"),
    ),
    Bug(
        "delete an ambiguous key",
        "mirror_scenes::a_name_that_another_store_may_misread_stays",
        Edit("s3/mirror/goal.rs", '"" | "." | ".."', '""'),
    ),
    Bug(
        "delete what the plan lacks",
        "mirror_scenes::a_plan_bounds_the_deletions",
        Edit(
            "s3/mirror/goal.rs",
            "run.named_part(&region)?",
            "crate::model::Consent::ToRules.part(&region, None, &[])",
        ),
    ),
    Bug(
        "ignore the plan's ETag",
        "mirror_scenes::a_plan_bounds_the_deletions",
        Edit("s3/mirror/goal.rs", "item.evidence.etag == stored.etag", "item.evidence.etag.is_some()"),
    ),
    Bug(
        "remove what a link leads to",
        "mirror_scenes::a_move_removes_a_link_and_never_what_it_leads_to",
        Edit("s3/removal.rs", "Some(link) = coverage.link_above(path)", "Some(link) = None::<&Path>"),
    ),
    Bug(
        "remove a file on a receipt",
        "mirror_scenes::a_receipt_removes_no_file",
        Edit("s3/removal.rs", " if stored.level == Level::ReadBack", ""),
    ),
    Bug(
        "remove a file in a dry run",
        "mirror_scenes::a_dry_run_removes_no_file",
        Edit("commands/s3/put.rs", "options.remove_source && run.mode == Mode::Apply", "options.remove_source"),
    ),
    Bug(
        "remove a file that has changed",
        "mirror_scenes::a_file_that_changes_after_it_was_sent_stays",
        Edit("s3/removal.rs", " || checksum.as_deref() != Some(&stored.checksum)", ""),
    ),
]


def stale_entries(bugs: list[Bug], src: Path) -> Iterator[str]:
    """What no longer fits the source: each sound text must occur exactly once, and each test must exist."""
    simulation = "".join(path.read_text(encoding="utf-8") for path in (src / "sim").rglob("*.rs"))
    for bug in bugs:
        if not re.search(rf"\b{bug.test.rpartition('::')[2]}\b", simulation):
            yield f"{bug.name}: src/sim has no test {bug.test}"
        for edit in bug.edits:
            path = src / edit.file
            count = path.read_text(encoding="utf-8").count(edit.sound) if path.is_file() else 0
            if count != 1:
                yield f"{bug.name}: src/{edit.file} holds {edit.sound!r} {count} times, not once"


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
    originals = {path: path.read_bytes() for path in (copy / "src" / edit.file for edit in bug.edits)}
    for edit in bug.edits:
        path = copy / "src" / edit.file
        path.write_bytes(path.read_bytes().replace(edit.sound.encode(), edit.broken.encode()))
    own = f"sim::{bug.test}"
    case = failing_case(copy, own)
    if case is None and (other := failing_case(copy, "sim::", "--skip", own)):
        case = f"{other}, not by {bug.test}"
    for path, original in originals.items():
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
    for name in args.names:
        if not any(name in bug.name for bug in BUGS):
            parser.error(f"no bug has {name!r} in its name; --list shows them")
    bugs = [bug for bug in BUGS if not args.names or any(name in bug.name for name in args.names)]
    if args.list:
        print("\n".join(f"{bug.name}: {bug.test}" for bug in bugs))
        return 0
    if stale := list(stale_entries(bugs, ROOT / "src")):
        sys.exit("\n".join(stale))
    return 0 if args.check else int(plant(bugs) > 0)


if __name__ == "__main__":
    sys.exit(main())
