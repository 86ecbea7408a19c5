"""What settle keeps on disk is its owner's alone, whatever the umask and whoever made the file first."""

import stat

from support import faults
from support.s3 import PART, SMALL_PARTS, Bucket, content, write_tree
from support.sealed import ACCOUNT
from support.terminal import Terminal


def modes(folder):
    return {path.parent.name: stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*.json")}


def test_the_records_of_an_upload_and_of_a_move(settle, proxy, aws, tmp_path):
    write_tree(tmp_path, {"large": content(PART + 1)})
    move, cache = ("s3", "put", "large", Bucket(aws).url(), SMALL_PARTS, "--remove-source"), settle.home / ".cache"
    proxy.inject(faults.HOLD, "CompleteMultipartUpload")

    for runs in (1, 2):
        run = settle.start(*move, umask=0)
        proxy.wait_for_calls("CompleteMultipartUpload", runs)
        run.stop()

        assert modes(cache) == {"uploads": 0o600, "moves": 0o600}
        for path in cache.rglob("*.json"):
            path.chmod(0o644)


def test_an_mfa_session(settle, clusters):
    settle.write_aws_file(
        "config",
        f"[profile ops]\nrole_arn = arn:aws:iam::{ACCOUNT}:role/ops\ncredential_source = Environment\n"
        f"mfa_serial = arn:aws:iam::{ACCOUNT}:mfa/phone\n",
    )
    look, cache = ("emr", "terminate", clusters.create(), "--dry-run", "--profile=ops"), settle.home / ".aws/cli"

    for _ in range(2):
        with Terminal(settle, *look) as terminal:
            terminal.wait_for("MFA code")
            terminal.type("123456\n")
            terminal.wait().expect(0)

        assert modes(cache) == {"cache": 0o600}
        [session] = cache.rglob("*.json")
        session.write_text("{}")
        session.chmod(0o644)
