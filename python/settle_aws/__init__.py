"""Issues AWS operations, then keeps looking until it has seen the final state.

Each function runs the bundled `settle` binary. It returns a `Report` if every goal was observed, and otherwise raises a
`SettleError`. `settle_aws.aio` has the same functions as coroutines. The `settle_aws` logger gets progress at INFO,
warnings at WARNING and failures at ERROR.

Keyword arguments are the command's flags, and None leaves a flag at the binary's default. A duration is a `timedelta`,
a number of seconds, or text such as "1h30m". Every function but `show` takes these:

    dry_run: Only read, and report the plan that a real run would follow.
    wait_only: Only read, and wait until the goal holds.
    timeout: The deadline; 0 acts but does not wait, and with `wait_only` it checks once.
    grace: How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity.
    yes: Go ahead where the command would ask; without it or a `plan`, such a call raises `UsageError`.
    expect_account: Raise `AccessDenied` before any write if the credentials belong to another account.
    region, profile, endpoint_url, ca_bundle: As in the AWS CLI.
    session: A `boto3.Session` to act as, in place of `profile`. Its region is the default, and it is asked again for
        temporary credentials as long as the call lasts.
    report: Also write the JSON report to this file, on every ending that has one.
    quiet, verbose: Log only errors, or every call and every target.
    debug: Also log each request and reply line.
    env: Variables to set for this call, on top of `os.environ`; None removes one.
    on_event: Called in the caller's thread with each event, a dict with a "type". If it raises, the run is stopped.
"""

from ._commands import (
    ec2_launch,
    ec2_run,
    ec2_teardown,
    eks_teardown,
    emr_serverless_delete,
    emr_serverless_stop,
    emr_terminate,
    s3_get,
    s3_put,
    s3_rb,
    s3_rm,
    s3_sync,
    s3_verify,
    show,
)
from ._errors import AccessDenied, Failed, SettleError, Unconfirmed, UsageError
from ._launched import ec2_launched
from ._report import ErrorInfo, Event, Evidence, Remnant, Report, Target, WarningInfo

__all__ = [
    "AccessDenied",
    "ErrorInfo",
    "Event",
    "Evidence",
    "Failed",
    "Remnant",
    "Report",
    "SettleError",
    "Target",
    "Unconfirmed",
    "UsageError",
    "WarningInfo",
    "ec2_launch",
    "ec2_launched",
    "ec2_run",
    "ec2_teardown",
    "eks_teardown",
    "emr_serverless_delete",
    "emr_serverless_stop",
    "emr_terminate",
    "s3_get",
    "s3_put",
    "s3_rb",
    "s3_rm",
    "s3_sync",
    "s3_verify",
    "show",
]

# Tracebacks and stored pickles then hold the public names, which do not move.
for _class in (AccessDenied, Failed, SettleError, Unconfirmed, UsageError):
    _class.__module__ = __name__
for _shape in (ErrorInfo, Evidence, Remnant, Report, Target, WarningInfo):
    _shape.__module__ = __name__
