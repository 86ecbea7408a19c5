"""Issues AWS operations, then keeps looking until it has seen the final state.

Each function runs the bundled `settle` binary. It returns a `Report` if every goal was observed, and otherwise raises a
`SettleError`. `settle_aws.aio` has the same functions as coroutines. The `settle_aws` logger gets progress at INFO,
warnings at WARNING and failures at ERROR.

Keyword arguments are the command's flags, and None leaves a flag at the binary's default. A duration is a `timedelta`,
a number of seconds, or text such as "1h30m". A size is a number of bytes, or text such as "16MiB". A `plan` is the
`Report` of a dry run, also as a dict, bytes or a path. Nothing can prompt, so a call that would ask raises `UsageError`
unless it has `yes` or a `plan`. `include` wins over `exclude` and `exclude_from`.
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
)
from ._errors import AccessDenied, Failed, SettleError, Unconfirmed, UsageError
from ._launched import ec2_launched
from ._report import ErrorInfo, Event, Evidence, Remnant, Report, Target, WarningInfo
from ._show import show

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
