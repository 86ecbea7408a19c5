"""`make demo`: each command does its job through a broken network, and a second client checks what it reported."""

import os
import shlex
import sys
import textwrap

from stage import Stage, open_stage
from support import faults
from support.bill import Gateways, Zone, host_of, whole_inventory
from support.ec2 import Network
from support.eks import Cluster
from support.emr import Clusters
from support.emr_serverless import DELETE, Applications
from support.proxy import Rule
from support.s3 import MIB, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree

DISPLAY_SETTINGS = {name: os.environ.get(name) for name in ("TERM", "NO_COLOR")}
IS_COLOURED = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
BOLD, GREEN = "1", "32"


def say(text: str, style: str = "", indent: str = "") -> None:
    text = textwrap.fill(text, 79, subsequent_indent=indent, break_on_hyphens=False)
    print(f"\x1b[{style}m{text}\x1b[0m" if style and IS_COLOURED else text, flush=True)


def scene(title: str, trouble: str) -> None:
    print()
    say(f"== {title}", BOLD)
    say(trouble)


def run(stage: Stage, *arguments: str, through: tuple[Rule, ...] = (), exits: int = 0) -> None:
    """Runs settle, which must end with the code `exits`, and only after each fault in `through` has struck."""
    print()
    say(f"$ settle {shlex.join(arguments)}", BOLD, indent="    ")
    code = stage.settle.start(*arguments, env=DISPLAY_SETTINGS, stdout=None, stderr=None).wait().code
    if code != exits:
        sys.exit(f"The demo failed: settle exited with {code}.")
    if not all(rule.hits for rule in through):
        sys.exit("The demo failed: a fault that it announced never struck.")
    stage.proxy.heal()


def check(claim: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"The demo failed: settle reported success, but boto3 does not find {claim}: {found!s:.500}")
    say(f"boto3 finds {claim}.", GREEN)


def terminate_a_cluster(stage: Stage) -> None:
    scene("Terminate an EMR cluster", "The reply to the request is lost, and then every connection is reset for 2 s.")
    stage.emulator.configure(emr_termination_seconds=4)
    clusters = Clusters(stage.emulator)
    cluster = clusters.create()
    lost = stage.proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", times=1)
    outage = stage.proxy.inject(faults.RESET, after=lost, seconds=2)

    run(stage, "emr", "terminate", cluster, through=(lost, outage))
    check("the cluster TERMINATED", clusters.state(cluster), "TERMINATED")


def delete_an_application(stage: Stage) -> None:
    scene(
        "Delete an EMR Serverless application that is running a job",
        "The replies to the cancellation and the stop are lost, and the emulator refuses either if it is sent again.",
    )
    stage.emulator.configure(serverless_cancel_seconds=1, serverless_stop_seconds=1)
    applications = Applications(stage.emulator)
    application = applications.create()
    job = applications.submit(application)
    lost = tuple(stage.proxy.inject(faults.LOST_REPLY, call, times=1) for call in ("CancelJobRun", "StopApplication"))

    run(stage, *DELETE, application, "--cancel-jobs", through=lost)
    found = (applications.jobs(application), applications.state(application))
    check("the job CANCELLED and the application TERMINATED", found, ({job: "CANCELLED"}, "TERMINATED"))


def put_a_file(stage: Stage) -> None:
    scene("Put a file into S3", "The reply to the upload is lost, and the next two reads say 404.")
    bucket, data = Bucket(stage.aws), content(80_000)
    write_file(stage.settle.folder / "report.pdf", data)
    lost = stage.proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    lag = stage.proxy.inject(faults.reply(404), "HeadObject", after=lost, times=2)

    run(stage, "s3", "put", "report.pdf", bucket.url(), through=(lost, lag))
    check("the same bytes, in one version", (bucket.contents(), bucket.versions()), ({"report.pdf": data}, 1))


def put_a_tree(stage: Stage) -> None:
    scene(
        "Put a tree, with a file that goes in parts",
        "One call in five is reset, cut off, throttled or answered 5xx. So are a part and the upload's completion.",
    )
    bucket, files = Bucket(stage.aws), numbered_files(60, size=4096) | {"video.mp4": content(18 * MIB)}
    write_tree(stage.settle.folder / "site", files)
    part = stage.proxy.inject(faults.RESET, "UploadPart", skip=1, times=1)
    completion = stage.proxy.inject(faults.LOST_REPLY, "CompleteMultipartUpload", times=1)
    stage.proxy.storm(share=0.2)

    run(stage, "s3", "put", "site", bucket.url(), "--recursive", SMALL_PARTS, through=(part, completion))
    found = (bucket.contents() == files, bucket.versions(), bucket.stray_parts())
    check(f"all {len(files)} files, one version of each, and no stray parts", found, (True, len(files), 0))


def deploy_a_site(stage: Stage) -> None:
    scene("Deploy a site, pages last", "The new script's first upload is reset, and the reply to the deletion is lost.")
    bucket, files = Bucket(stage.aws), {"index.html": b"<script src=app-2.js></script>", "app-2.js": b"start(2)"}
    for key in ("index.html", "app-1.js"):
        bucket.put(key, b"the last release")
    write_tree(stage.settle.folder / "www", files)
    reset = stage.proxy.inject(faults.RESET, "PutObject", times=1)
    lost = stage.proxy.inject(faults.LOST_REPLY, "DeleteObjects", times=1)
    flags = ("--delete", "--last=*.html", "--cache-control=max-age=31536000", "--cache-control-for=*.html=no-cache")

    run(stage, "s3", "sync", "www", bucket.url(), *flags, through=(reset, lost))
    found = (bucket.contents(), bucket.head("index.html")["CacheControl"])
    check("the new release alone, with a page that is not cached", found, (files, "no-cache"))


def restore_a_backup(stage: Stage) -> None:
    scene(
        "Back a tree up, find a damaged file, and restore it",
        "One file rots on the disk, keeping its size. The first download is reset.",
    )
    bucket, files, tree = Bucket(stage.aws), numbered_files(20, size=4096), stage.settle.folder / "ledger"
    write_tree(tree, files)
    run(stage, "s3", "sync", "ledger", bucket.url("backup"))
    damaged = next(iter(files))
    (tree / damaged).write_bytes(bytes(4096))

    run(stage, "s3", "verify", "ledger", bucket.url("backup/"), exits=1)

    reset = stage.proxy.inject(faults.RESET, "GetObject", times=1)
    run(stage, "s3", "sync", bucket.url("backup"), "ledger", through=(reset,))
    on_disk = {f"backup/{name}": (tree / name).read_bytes() for name in files}
    check(
        "in the bucket just what is on the disk again",
        (bucket.contents(), on_disk[f"backup/{damaged}"]),
        (on_disk, files[damaged]),
    )


def tear_down_a_cluster(stage: Stage) -> None:
    scene(
        "Tear down an EKS cluster with its network",
        "Its Kubernetes API is unreachable, and its controllers have left things behind. First a dry run, which ends "
        "with what a plain teardown would leave on the bill.",
    )
    stage.emulator.configure(eks_deletion_seconds=1, nat_deletion_seconds=1)
    zone = Zone(stage.aws)
    before, records = whole_inventory(stage.aws), zone.records()
    network = Network(stage.aws)
    Gateways(stage.aws, network).endpoint()
    cluster = Cluster(stage.emulator, network, "preprod")
    cluster.nodegroup()
    cluster.fargate_profile()
    zone.alias("preprod", host_of(stage.aws, cluster.classic_balancer([cluster.security_group()])))
    cluster.interface([cluster.group])

    run(stage, "eks", "teardown", cluster.name, "--dry-run")

    print()
    say("Now with the VPC and the DNS records. The replies to the first three deletions are lost.")
    lost = stage.proxy.inject(faults.LOST_REPLY, "Delete*", times=3)

    run(stage, *cluster.teardown, "--delete-vpc", network.vpc, "--delete-dns", zone.name, through=(lost,))
    found = (whole_inventory(stage.aws), zone.records())
    check("the account as it was before the cluster and its network", found, (before, records))


def launch_a_builder(stage: Stage) -> None:
    scene(
        "Launch one spot instance, and remove it",
        "The zone does not sell m5.xlarge, so the fleet's reply holds an instance and an error. The first reply is "
        "lost, and searches miss the instance for 3 s. After its end it holds on to its security group for 2 s.",
    )
    stage.emulator.configure(ec2_pending_seconds=1, ec2_shutdown_seconds=1, ec2_release_seconds=2)
    network = Network(stage.aws)
    stage.emulator.configure(ec2_unsold_types=["m5.xlarge"], ec2_search_lag=3)
    lost = stage.proxy.inject(faults.LOST_REPLY, "CreateFleet", times=1)

    run(stage, *network.launch("build-42"), "--temporary-security-group", through=(lost,))
    started = [(instance["InstanceType"], instance["State"]["Name"]) for instance in network.instances()]
    check("one m5.large running, and no orphan", started, [("m5.large", "running")])

    run(stage, "ec2", "teardown", "build-42", "--grace=4s")
    check("no instance, template or security group left", network.everything(), [])


def main() -> None:
    say("Starting moto, an AWS emulator, behind a proxy that breaks connections. Nothing leaves this machine.")
    with open_stage() as stage:
        for job in (
            terminate_a_cluster,
            delete_an_application,
            put_a_file,
            put_a_tree,
            deploy_a_site,
            restore_a_backup,
            tear_down_a_cluster,
            launch_a_builder,
        ):
            job(stage)
            stage.emulator.reset()
    print()
    say("Every report matched what boto3 found.", BOLD)


if __name__ == "__main__":
    main()
