"""Writes the JSON files beside it. Run it only on a release: to record a later build would hide what that broke.

The files of what a release offers are replaced, so run the tests with that release first. Those of what it stores only
gain the cases that they lack.

    SETTLE_BIN=RELEASE/settle SETTLE_PROXY_BIN=target/debug/fault-proxy PYTHONPATH=tests:RELEASE/python \\
      .tools/venv/bin/python -m released.record
"""

import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from released import plans, stage
from support import faults
from support.aws import Aws
from support.ec2 import Network
from support.emulator import Emulator
from support.proxy import Proxy
from support.s3 import SMALL_PARTS
from support.sealed import ACCOUNT, seal_this_process
from support.settle import Json, Settle
from support.waiting import wait_for

COMMANDS = [
    "emr terminate",
    "emr-serverless stop",
    "emr-serverless delete",
    "s3 put",
    "s3 put --delete",
    "s3 put --object-lock",
    "eks teardown",
    "eks teardown --delete-stacks",
    "eks teardown --delete-vpc",
    "eks teardown --delete-dns",
    "ec2 launch",
    "ec2 teardown",
]
# What the help leaves out: the AWS CLI's spellings.
HIDDEN_S3_FLAGS = (
    "--checksum-algorithm=CRC64NVME --checksum-mode=ENABLED --metadata-directive=REPLACE --copy-props=none"
    " --case-conflict=ignore --source-region=eu-west-1 --page-size=100 --progress-frequency=1 --progress-multiline"
    " --ignore-glacier-warnings --force-glacier-transfer"
)
HIDDEN_FLAGS = {
    "": "--dryrun --color=on --color=off --no-cli-pager --no-cli-auto-prompt --no-paginate --cli-read-timeout=60"
    " --cli-connect-timeout=60 --cli-binary-format=base64 --cli-error-format=json",
    "s3 put": HIDDEN_S3_FLAGS,
    "s3 sync": f"{HIDDEN_S3_FLAGS} --recursive",
}
CUSTOMER_KEY = "0123456789abcdefghijklmnopqrstuv"
# Values to try, by flag or by its placeholder in the help. Those that the release accepts are recorded.
SAMPLES = {
    "DURATION": ["0", "90", "90s", "1h30m", "7d"],
    "SIZE": ["5MiB", "64MB", "1GiB", "8388608"],
    "RATE": ["50MB/s", "1MiB"],
    "COUNT": ["1", "20"],
    "GIB": ["20"],
    "HOPS": ["1", "64"],
    "PRICE": ["0.25"],
    "ID": [ACCOUNT],
    "REGION": ["eu-west-1"],
    "URL": ["http://127.0.0.1:1"],
    "FILE": ["file", "-"],
    "GLOB": ["etl-*"],
    "GLOB=TEXT": ["*.html=no-cache"],
    "ZONE": ["example.com", "Z0123456789ABCDEFGHIJ"],
    "--regions": ["all", "us-east-1,eu-west-1"],
    "--sse-c": ["AES256"],
    "--sse-c-key": [CUSTOMER_KEY],
    "KEY=VALUE": ["team=data", "team="],
    "KEY[=VALUE]": ["team", "team=data"],
    "PAIRS": ["a=1,b=2", '{"a":"1"}'],
    "TIME": ["2030-01-31T12:00:00Z"],
    "TYPE": ["text/plain"],
    "LOCATION": ["/index.html"],
    "CLASS": ["STANDARD_IA", "GLACIER"],
    "VPC": ["vpc-0123456789abcdef0"],
    "AMI": [stage.IMAGE, "resolve:ssm:/images/builder"],
    "TYPES": ["m5.large", "m5.large,c5.large"],
    "--subnets": [stage.SUBNETS[0], ",".join(stage.SUBNETS)],
    "--security-groups": [stage.GROUP, f"{stage.GROUP},sg-0123456789abcdef0"],
    "PORT:CIDR": ["22:10.0.0.0/8", "8000-8080:10.0.0.0/8", "443:::/0"],
}
# Between them they give each option of the two digests both its default and another value.
LAUNCHES = {
    "plain": f"--instance-types=m5.large --subnets={stage.SUBNETS[0]} --on-demand",
    "full": f"--instance-types=m5.xlarge,m5.large --subnets={','.join(stage.SUBNETS)} --count=2 --ttl=1h"
    f" --security-groups={stage.GROUP} --temporary-security-group --allow=22:10.0.0.0/8 --allow=8000-8080:10.1.0.0/16"
    " --instance-profile=builder --key-name=ci --user-data=boot.sh --disk-size=20 --tag=team=data --public-ip"
    " --metadata-hop-limit=1 --max-price=0.25 --on-demand-fallback",
}
UPLOADS = {
    "plain": "",
    "full": "--content-type=video/x-raw --cache-control=no-cache --content-encoding=identity --content-language=en"
    " --content-disposition=inline --expires=2030-01-31T12:00:00Z --website-redirect=/index.html --metadata=cut=2"
    " --tag=team=data --storage-class=STANDARD_IA --acl=private --sse=aws:kms --sse-kms-key-id=alias/media",
    "protected": f"--sse-c=AES256 --sse-c-key={CUSTOMER_KEY} --object-lock-mode=GOVERNANCE"
    " --object-lock-retain-until-date=2100-01-31T12:00:00Z --object-lock-legal-hold-status=ON",
    "package": "--cache-control-for=*.rpm=no-cache",
}
SELECTIONS = {
    "plain": "--match-name=sh*",
    "full": "--match-name=sh* --match-name=*op --exclude-name=*Demo --match-tag=team=web --match-tag=env=ci"
    " --exclude-tag=Keep --exclude-tag=tier=Prod --older-than=7d",
}


@contextmanager
def fresh(emulator: Emulator) -> Iterator[tuple[Settle, Proxy]]:
    emulator.reset()
    with (
        tempfile.TemporaryDirectory() as folder,
        Proxy(emulator.endpoint) as proxy,
        closing(Settle(proxy.endpoint, Path(folder), Path(folder))) as settle,
    ):
        yield settle, proxy


def command_lines(settle: Settle, *command: str) -> dict[str, list[str]]:
    """For the command and those below it, each argument that it accepts. The root's flags are listed only there."""
    text = settle.run(*command, "-h").expect(0).stdout
    own = text.partition("Options of every command")[0] if command else text
    arguments = HIDDEN_FLAGS.get(" ".join(command), "").split()
    for entry in re.split(r"\n(?= {2,6}[-<\[])|\n\n", own):
        listed = re.search(r"\[possible values: (.*?)\]", " ".join(entry.split()))
        choices = listed[1].split(", ") if listed else []
        if not (flag := re.match(r" +(?:(-\w), )?(--[\w-]+)(?: (\[)?<(\S+)>)?", entry)):
            arguments += choices
        elif flag[2] != "--help":
            short, long, is_optional, placeholder = flag.groups()
            samples = choices or SAMPLES.get(long) or SAMPLES.get(placeholder, ["text"])
            values = [f"={sample}" for sample in samples if placeholder]
            values += [""] if is_optional or not placeholder else []
            tried = [name + value for name in (short, long) if name for value in values]
            accepted = [argument for argument in tried if settle.run(*command, argument, "--help").code == 0]
            assert accepted, f"SAMPLES has no value for {command} {long}"
            arguments += accepted
    found = {" ".join(command): arguments}
    section = re.search(r"^Commands:\n(.*?)\n\n", text, re.M | re.S)
    for child in re.findall(r"^  (?!help )(\S+)", section[1] if section else "", re.M):
        found |= command_lines(settle, *command, child)
    return found


def policies(settle: Settle) -> Json:
    found: Json = {}
    for command in (f"{name}{mode}" for name in COMMANDS for mode in ("", " --dry-run")):
        policy = json.loads(settle.run("iam-policy", *command.split()).expect(0).stdout)
        found[command] = sorted(action for statement in policy["Statement"] for action in statement["Action"])
    return found


def launch(emulator: Emulator, name: str) -> Json:
    with fresh(emulator) as (settle, proxy):
        stage.launch_site(emulator, settle)
        # A second attempt is then needed, and the time to live has passed whenever the tests run.
        emulator.configure(ec2_most_per_fleet=1)
        proxy.inject(faults.reply_headers(add={"date": "Fri, 31 Jan 2020 12:00:00 GMT"}))
        arguments = ["ec2", "launch", name, f"--image={stage.IMAGE}", *LAUNCHES[name].split()]
        made = sorted(settle.report(*arguments).statuses())
        return {"arguments": arguments, "made": made, "writes": [call.params for call in proxy.writes()]}


def teardown(emulator: Emulator, *which: str) -> Json:
    """Its writes before the first deletion."""
    with fresh(emulator) as (settle, proxy):
        stage.used_cluster(emulator, Network(Aws(emulator.endpoint)))
        held = proxy.inject(faults.HOLD, "Delete*")
        run = settle.start("eks", "teardown", *which, "--yes", "--skip-kubernetes")
        held.wait_held()
        run.stop()
        return {"writes": [call.params for call in proxy.writes() if call.applied]}


def selection(emulator: Emulator, name: str) -> Json:
    selectors = SELECTIONS[name].split()
    return {"selectors": selectors} | teardown(emulator, *selectors)


def plan(emulator: Emulator, name: str) -> Json:
    with fresh(emulator) as (settle, proxy):
        world = plans.WORLDS[name](plans.Site(emulator, settle, proxy))
        report = settle.report(*world.command.split(), "--dry-run")
        recording = {"command": world.command, "ids": world.ids, "report": report}
        assert plans.fitted(recording, world) == recording, "the second client sees other times"
        return recording


def upload(emulator: Emulator, name: str) -> Json:
    """Killed with its first part stored."""
    with fresh(emulator) as (settle, _), stage.over_tls(emulator, settle) as proxy:
        replaces, flags = name == "full", [SMALL_PARTS, *UPLOADS[name].split()]
        key = "app.rpm" if name == "package" else stage.KEY
        bucket = stage.upload_site(emulator, settle, replaces, key)
        for number in (2, 3):
            proxy.inject(faults.HOLD, "UploadPart", contains=f"partNumber={number}")
        run = settle.start("s3", "put", key, bucket.url(), *flags)
        wait_for(lambda: any(call.applied for call in proxy.calls("UploadPart")), "the first part")
        run.stop()
        [create] = proxy.calls("CreateMultipartUpload")
        passing = ("host", "authorization", "amz-sdk", "user-agent", "x-amz-user-agent", "x-amz-date", "content-length")
        headers = {header: value for header, value in create.headers.items() if not header.startswith(passing)}
        record = stage.resume_record(settle, bucket, key).read_text()
        return {"key": key, "flags": flags, "replaces": replaces, "create_headers": headers, "record": record}


def write(name: str, document: object) -> None:
    (stage.FOLDER / f"{name}.json").write_text(json.dumps(document, indent=1) + "\n")


def add(emulator: Emulator, name: str, cases: Iterable[str], record: Callable[[Emulator, str], Json]) -> None:
    earlier = stage.recorded(name) if (stage.FOLDER / f"{name}.json").exists() else {}
    write(name, earlier | {case: record(emulator, case) for case in cases if case not in earlier})


def main() -> None:
    seal_this_process()
    write("python", stage.python_surface())
    with tempfile.TemporaryDirectory() as home, Emulator(Path(home)) as emulator:
        with fresh(emulator) as (settle, _):
            write("command_lines", command_lines(settle))
            write("schema", json.loads(settle.run("schema").expect(0).stdout))
            write("policies", policies(settle))
        add(emulator, "launches", LAUNCHES, launch)
        add(emulator, "teardown", ["writes"], lambda emulator, _: teardown(emulator, "shop")["writes"])
        add(emulator, "selections", SELECTIONS, selection)
        add(emulator, "uploads", UPLOADS, upload)
        add(emulator, "plans", plans.WORLDS, plan)


if __name__ == "__main__":
    main()
