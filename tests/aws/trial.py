"""Makes, confirms and removes small resources in the caller's own AWS account. This costs money."""

import argparse
import re
import secrets
import signal
import sys
import traceback
from collections.abc import Callable

from botocore.exceptions import BotoCoreError, ClientError

from aws.account import TAG, Account
from aws.cleanup import remove_everything
from aws.jobs import JOBS
from aws.scaffold import Scaffold

STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def matching(pattern: str, advice: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(advice)
        return text

    return check


def checked_account(account_id: str, name: str, grace: str) -> Account:
    try:
        account = Account(name, grace)
        if not account.region:
            sys.exit("No region is set: set AWS_DEFAULT_REGION, or the profile's region. Nothing was made.")
        if account.id != account_id:
            sys.exit(f"The credentials belong to account {account.id}, not {account_id}. Nothing was made.")
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"The account could not be checked: {error}. Nothing was made.")
    return account


def run_jobs(account: Account, jobs: list[str]) -> list[str]:
    """Returns the jobs that failed."""
    scaffold, failed = Scaffold(account), []
    for job in jobs:
        print(f"\n== {job}", flush=True)
        try:
            JOBS[job].run(account, scaffold)
        except Exception:
            traceback.print_exc()
            failed.append(job)
    return failed


def clean_up(account: Account, jobs: list[str], advice: str) -> bool:
    for number in STOPPING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    try:
        print(f"\n== Removing all of {account.name}. This takes minutes, and ignores Ctrl-C.", flush=True)
    finally:
        failures = remove_everything(account, jobs)
    if failures:
        print("Resources may remain, and may be billed:", *failures, advice, sep="\n  ")
    else:
        print("Everything was removed.")
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="make test-aws", description=__doc__)
    account_id = matching("[0-9]{12}", "name your account by its 12 digits: make test-aws ACCOUNT=123456789012")
    trial_name = matching(f"{TAG}-[0-9a-f]{{12}}", "give the name that the trial printed")
    parser.add_argument("--account", required=True, type=account_id, help="the only account that may be used")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--clean", type=trial_name, metavar="NAME", help="only remove what an earlier trial left")
    parser.add_argument("--grace", default="30s", help="settle's --grace")
    options = parser.parse_args()
    jobs = list(dict.fromkeys(options.jobs))

    account = checked_account(options.account, options.clean or f"{TAG}-{secrets.token_hex(6)}", options.grace)
    advice = (
        f"To remove what is left: AWS_DEFAULT_REGION={account.region} "
        f"make test-aws ACCOUNT={account.id} JOBS='{' '.join(jobs)}' CLEAN={account.name}"
    )
    if options.clean:
        return 0 if clean_up(account, jobs, advice) else 1

    print(f"Account {account.id}, region {account.region}, at {account.client('sts').meta.endpoint_url}.")
    print("Estimated cost:", *(f"{job}: {JOBS[job].billed}" for job in jobs), sep="\n  ")
    print(f"It cleans up unless it is killed. {advice}", flush=True)
    for number in STOPPING_SIGNALS:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        failed = run_jobs(account, jobs)
    finally:
        is_clean = clean_up(account, jobs, advice)
    print(*(f"{job}: {'FAILED' if job in failed else 'passed'}" for job in jobs), sep="\n")
    return 0 if is_clean and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
