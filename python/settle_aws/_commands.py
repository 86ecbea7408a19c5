"""The commands. Each body only describes the run: `blocking` and `aio` carry it out.

A keyword argument becomes the flag of the same name, so a new flag needs only its line in the signature and docstring.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, Literal

from . import _arguments as arguments
from ._arguments import Bytes, Duration, EventHandler, Invocation, Pairs, Plan, Readable, Strings, StrPath, Variables
from ._blocking import blocking, blocking_text
from ._errors import UsageError
from ._session import Session
from ._verbs import with_arguments_of, with_verb


@blocking
def emr_terminate(
    *ids: Strings,
    from_file: StrPath | bytes | None = None,
    column: str | None = None,
    terraform_state: StrPath | bytes | None = None,
    delete_security_groups: bool = False,
    drain: bool = False,
    disable_protection: bool = False,
    missing_ok: bool = False,
    match_name: Strings | None = None,
    match_tag: Pairs | None = None,
    exclude_tag: Mapping[str, str | None] | Strings | None = None,
    exclude_name: Strings | None = None,
    older_than: timedelta | str | None = None,
    idle_for: timedelta | str | None = None,
    include_busy: bool = False,
    skip_protected: bool = False,
    max_targets: int | None = None,
    regions: Strings | None = None,
    exclude_regions: Strings | None = None,
    plan: Plan | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Terminate EMR clusters, and wait until each has ended. `help(settle_aws)` has the shared arguments.

    Args:
        ids: Cluster ids or ARNs, one by one or in a list.
        from_file: The path of a list, a JSON array or a table of ids; or its content, as bytes.
        column: The table's column that holds the ids.
        terraform_state: The path of `terraform state pull` output, or that output as bytes. With no ids, its clusters
            are the targets, which needs `yes` or `plan`.
        delete_security_groups: Also delete the groups that EMR made for the clusters, unless something else uses them.
        drain: First wait until no step, session or notebook run is unfinished.
        disable_protection: Lift termination protection.
        missing_ok: Count an id that EMR does not know as terminated.
        match_name: Take clusters whose name matches this glob. Selectors replace ids, and must all match.
        match_tag: Take clusters that have these tags.
        exclude_tag: Leave clusters that have one of these tags; a value of None stands for any value.
        exclude_name: Leave clusters whose name matches one of these globs. Exclusions ignore letter case.
        older_than: Take clusters made longer ago than this, such as "7d".
        idle_for: Take clusters whose last work ended, or that became ready, at least this long ago.
        include_busy: Also take clusters that are starting, at work, or not known to be idle.
        skip_protected: List matches that have termination protection as kept.
        max_targets: Refuse to act on more clusters than this; 20 for selectors and states, no limit for ids.
        regions, exclude_regions: Run the selectors in these regions at once, or in "all" but the excluded ones.
        plan: In place of `yes`, change only what a dry run planned: its `Report`, also as a dict, bytes or a path.
    """
    flags = arguments.without(locals(), "ids")
    return arguments.invocation("emr terminate", flags, arguments.names("ids", arguments.flattened(ids)))


@blocking
def emr_serverless_stop(
    *ids: Strings,
    from_file: StrPath | bytes | None = None,
    column: str | None = None,
    drain: bool = False,
    cancel_jobs: bool = False,
    missing_ok: bool = False,
    match_name: Strings | None = None,
    match_tag: Pairs | None = None,
    exclude_tag: Mapping[str, str | None] | Strings | None = None,
    exclude_name: Strings | None = None,
    older_than: timedelta | str | None = None,
    idle_for: timedelta | str | None = None,
    max_targets: int | None = None,
    regions: Strings | None = None,
    exclude_regions: Strings | None = None,
    plan: Plan | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Stop EMR Serverless applications, and wait until each has stopped. `help(settle_aws)` has the shared arguments.

    Args:
        ids: Application ids or ARNs, one by one or in a list.
        from_file: The path of a list, a JSON array or a table of ids; or its content, as bytes.
        column: The table's column that holds the ids.
        drain: First wait until every job run and session has finished.
        cancel_jobs: First cancel the unfinished job runs. Without this or `drain`, an application that has some fails,
            or under selectors is kept.
        missing_ok: Count an id that EMR Serverless does not know as done.
        match_name: Take applications whose name matches this glob. Selectors replace ids, and must all match.
        match_tag: Take applications that have these tags.
        exclude_tag: Leave applications that have one of these tags; a value of None stands for any value.
        exclude_name: Leave applications whose name matches one of these globs. Exclusions ignore letter case.
        older_than: Take applications made longer ago than this, such as "7d".
        idle_for: Take applications that have no unfinished job run or session, and where neither they nor one of those
            have changed for this long.
        max_targets: Refuse to act on more applications than this; 20 for selectors, no limit for ids.
        regions, exclude_regions: Run the selectors in these regions at once, or in "all" but the excluded ones.
        plan: In place of `yes`, change only what a dry run planned: its `Report`, also as a dict, bytes or a path.
    """
    flags = arguments.without(locals(), "ids")
    return arguments.invocation("emr-serverless stop", flags, arguments.names("ids", arguments.flattened(ids)))


emr_serverless_delete = with_verb(
    emr_serverless_stop,
    "delete",
    "Stop and delete EMR Serverless applications, and wait for their end. `help(settle_aws)` has the shared arguments.",
)


@blocking
def s3_put(
    *paths: StrPath | Iterable[StrPath],
    data: Bytes | Readable | None = None,
    exec: Sequence[StrPath] | None = None,
    recursive: bool = False,
    exclude: Strings | None = None,
    exclude_from: StrPath | Iterable[StrPath] | None = None,
    include: Strings | None = None,
    allow_secrets: bool = False,
    follow_symlinks: bool | None = None,
    no_follow_symlinks: bool = False,
    allow_empty: bool = False,
    force: bool = False,
    no_overwrite: bool = False,
    no_checksum_cache: bool = False,
    delete: bool = False,
    max_delete: int | None = None,
    whole_bucket: bool = False,
    plan: Plan | None = None,
    remove_source: bool = False,
    missing_ok: bool = False,
    last: Strings | None = None,
    require_read_back: bool = False,
    no_read_back: bool = False,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    part_size: int | str | None = None,
    concurrency: int | None = None,
    max_bandwidth: int | str | None = None,
    expected_size: int | str | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    content_type: str | None = None,
    no_guess_mime_type: bool = False,
    cache_control: str | None = None,
    cache_control_for: Pairs | None = None,
    content_encoding: str | None = None,
    content_disposition: str | None = None,
    content_language: str | None = None,
    expires: date | str | None = None,
    website_redirect: str | None = None,
    metadata: Pairs | None = None,
    tag: Pairs | None = None,
    storage_class: str | None = None,
    acl: str | None = None,
    sse: bool | str | None = None,
    sse_kms_key_id: str | None = None,
    sse_c: bool | str | None = None,
    sse_c_key: str | None = None,
    object_lock_mode: str | None = None,
    object_lock_retain_until_date: date | str | None = None,
    object_lock_legal_hold_status: str | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Upload files, trees or streams, and read each object back. `help(settle_aws)` has the shared arguments.

    Args:
        paths: Files or directories, and then the s3:// destination. With `data` or `exec`, only the destination.
        data: The content: bytes, or a binary file that is read from where it stands. If a read raises, the upload is
            not committed and the exception reaches the caller. A call that raises puts the file back where it stood.
        exec: A program and its arguments, whose output is uploaded and committed only if it exits 0.
        recursive: Upload everything under a directory.
        exclude, include: Globs of paths to leave out, and of those among them to take back.
        exclude_from: Files of globs to leave out, one a line.
        follow_symlinks, no_follow_symlinks: Links are followed unless the first is False or the second True.
        allow_secrets: Upload `.env`, `.git`, `.ssh` and their like from a directory, which are refused otherwise.
        missing_ok: With `remove_source`, count a named file that is missing as moved.
        allow_empty: Accept a file as `data` or output of `exec` that holds nothing, or with `delete` such a folder.
        force: Send objects that are already in place.
        no_overwrite: Fail where a key already holds other content.
        no_checksum_cache: Read every file, though its checksum is remembered.
        delete: Once every upload is confirmed, delete the keys under the destination that have no source.
        max_delete: Fail before any write if more keys than this would be deleted.
        whole_bucket: With `delete` and `allow_empty`, let an empty source empty the bucket's root.
        plan: Delete only what this dry run lists: its `Report`, or a path to its JSON.
        remove_source: Delete each local file once its object has been read back.
        last: Globs of paths to send only once every other object is confirmed.
        require_read_back: Raise `AccessDenied` if the object may not be read back.
        no_read_back: Accept the server's receipt, for buckets whose consumer removes objects at once.
        stall_timeout: Raise `Unconfirmed` after this long without progress (5m); 0 waits for ever.
        expected_bucket_owner: Fail unless the bucket belongs to this account.
        part_size: Send larger files in parts of this size, in bytes or as text ("16MiB").
        concurrency: The most requests at once; by default it adapts to the link.
        max_bandwidth: The most bytes a second, such as "50MB/s".
        expected_size: A stream's likely size; only stores other than AWS need it, past 10,000 parts.
        path_style: Put the bucket in the URL's path.
        request_payer: True agrees to pay for requests to a Requester Pays bucket.
        only_show_errors, no_progress: Log only errors, or no progress.
        content_type, no_guess_mime_type: Without either, the type is guessed from the name.
        cache_control, content_encoding, content_disposition, content_language, website_redirect: Those headers.
        cache_control_for: Globs, each with the Cache-Control of its paths. The last match wins.
        expires: The Expires header; a time with no zone is UTC.
        metadata, tag: User metadata and object tags.
        storage_class, acl, sse, sse_kms_key_id: As in `aws s3 cp`; `sse=True` is "AES256".
        sse_c, sse_c_key: True, and "fileb://PATH" of a 32-byte key. A key given as text shows in the process list.
        object_lock_mode, object_lock_retain_until_date: "GOVERNANCE" or "COMPLIANCE", and when the lock ends.
        object_lock_legal_hold_status: "ON" or "OFF".
    """
    return _copying("s3 put", dict(locals()))


@blocking
@with_arguments_of(s3_put)
def s3_sync(
    *paths: StrPath | Iterable[StrPath],
    data: Bytes | Readable | None = None,
    exec: Sequence[StrPath] | None = None,
    recursive: bool = False,
    exclude: Strings | None = None,
    exclude_from: StrPath | Iterable[StrPath] | None = None,
    include: Strings | None = None,
    allow_secrets: bool = False,
    follow_symlinks: bool | None = None,
    no_follow_symlinks: bool = False,
    allow_empty: bool = False,
    force: bool = False,
    no_overwrite: bool = False,
    no_checksum_cache: bool = False,
    delete: bool = False,
    max_delete: int | None = None,
    whole_bucket: bool = False,
    plan: Plan | None = None,
    remove_source: bool = False,
    missing_ok: bool = False,
    last: Strings | None = None,
    require_read_back: bool = False,
    no_read_back: bool = False,
    require_checksum: bool = False,
    ignore_etag: bool = False,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    part_size: int | str | None = None,
    concurrency: int | None = None,
    max_bandwidth: int | str | None = None,
    expected_size: int | str | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    content_type: str | None = None,
    no_guess_mime_type: bool = False,
    cache_control: str | None = None,
    cache_control_for: Pairs | None = None,
    content_encoding: str | None = None,
    content_disposition: str | None = None,
    content_language: str | None = None,
    expires: date | str | None = None,
    website_redirect: str | None = None,
    metadata: Pairs | None = None,
    tag: Pairs | None = None,
    storage_class: str | None = None,
    acl: str | None = None,
    sse: bool | str | None = None,
    sse_kms_key_id: str | None = None,
    sse_c: bool | str | None = None,
    sse_c_key: str | None = None,
    object_lock_mode: str | None = None,
    object_lock_retain_until_date: date | str | None = None,
    object_lock_legal_hold_status: str | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Upload a tree or download a prefix. `help(settle_aws)` has the shared arguments.

    It is `s3_put` with `recursive` always on. With an s3:// prefix and then a directory as `paths` it is `s3_get`, and
    takes only the arguments that both have, and the first two below.

    Args:
        require_checksum: In a download, fail an object that has no checksum and no ETag that can be computed.
        ignore_etag: In a download, do not compare ETags, for a store where they only look like MD5s.
    """
    return _copying("s3 sync", dict(locals()))


def _copying(command: str, flags: dict[str, Any]) -> Invocation:
    given, data = arguments.flattened(flags.pop("paths")), flags.pop("data")
    program, metadata = flags["exec"], flags["metadata"]
    if flags["follow_symlinks"] is False:
        flags["no_follow_symlinks"] = True
    if isinstance(metadata, Mapping):
        pairs = {arguments.text("metadata", key): arguments.text("metadata", value) for key, value in metadata.items()}
        flags["metadata"] = json.dumps(pairs) if pairs else None
    stdin = None if data is None else arguments.stream("data", data)
    if stdin is None:
        operands = [arguments.path("paths", path) for path in given]
    elif program is None and given and given[:-1] in ([], ["-"]):
        flags["framed_stdin"] = True
        operands = ["-", arguments.path("paths", given[-1])]
    else:
        raise UsageError("data is the source, so give only the s3:// destination, and no exec")
    # A stream that is empty may have lost its source, but bytes are all there is.
    if isinstance(data, Bytes):
        flags["allow_empty"] = True
    if program is not None:
        flags["exec"] = True
        operands += arguments.program("exec", program)
    return arguments.invocation(command, flags, operands, None if flags["dry_run"] else stdin)


@blocking
def s3_get(
    url: str,
    destination: StrPath,
    *,
    recursive: bool = False,
    exclude: Strings | None = None,
    exclude_from: StrPath | Iterable[StrPath] | None = None,
    include: Strings | None = None,
    version_id: str | None = None,
    allow_empty: bool = False,
    force: bool = False,
    no_overwrite: bool = False,
    no_checksum_cache: bool = False,
    require_checksum: bool = False,
    ignore_etag: bool = False,
    part_size: int | str | None = None,
    max_bandwidth: int | str | None = None,
    sse_c: bool | str | None = None,
    sse_c_key: str | None = None,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    concurrency: int | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Download objects, and prove each file before it gets its name. `help(settle_aws)` has the shared arguments.

    Args:
        url: The s3:// object, or with `recursive` the folder.
        destination: A file or a directory.
        recursive: Download everything under the folder.
        exclude, include: Globs of paths to leave out, and of those among them to take back.
        exclude_from: Files of globs to leave out, one a line.
        version_id: Download this version of the object.
        allow_empty: Accept a folder that holds no object.
        force: Download files that are already in place.
        no_overwrite: Fail where a file already has other content.
        no_checksum_cache: Read every file, though its checksum is remembered.
        require_checksum: Fail an object that has no checksum and no ETag that can be computed.
        ignore_etag: Do not compare ETags, for a store where they only look like MD5s.
        part_size: Fetch larger files in parts of this size, in bytes or as text ("16MiB").
        max_bandwidth: The most bytes a second, such as "50MB/s".
        sse_c, sse_c_key: True, and "fileb://PATH" of a 32-byte key. A key given as text shows in the process list.
        stall_timeout: Raise `Unconfirmed` after this long without progress (5m); 0 waits for ever.
        expected_bucket_owner: Fail unless the bucket belongs to this account.
        concurrency: The most requests at once; by default it adapts to the link.
        path_style: Put the bucket in the URL's path.
        request_payer: True agrees to pay for requests to a Requester Pays bucket.
        only_show_errors, no_progress: Log only errors, or no progress.
    """
    flags = arguments.without(locals(), "url", "destination")
    if destination == "-" or arguments.path("destination", destination) in ("/dev/stdout", "/dev/fd/1"):
        raise UsageError("destination cannot be stdout, which carries the report; give a file or a named pipe")
    operands = [*arguments.names("url", [url]), arguments.path("destination", destination)]
    return arguments.invocation("s3 get", flags, operands)


@blocking
def s3_verify(
    path: StrPath,
    url: str,
    *,
    exclude: Strings | None = None,
    exclude_from: StrPath | Iterable[StrPath] | None = None,
    include: Strings | None = None,
    one_way: bool = False,
    download: bool = False,
    no_follow_symlinks: bool = False,
    ignore_etag: bool = False,
    part_size: int | str | None = None,
    max_bandwidth: int | str | None = None,
    sse_c: bool | str | None = None,
    sse_c_key: str | None = None,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    concurrency: int | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Compare a file or a tree with the bucket, and write nothing. `help(settle_aws)` has the shared arguments.

    Each target's `state` is "same", "different", "missing" or "extra". Any but the first raises `Failed`.

    Args:
        path: A file or a directory.
        url: Its s3:// object or folder.
        exclude, include: Globs of paths to leave out, and of those among them to take back.
        exclude_from: Files of globs to leave out, one a line.
        one_way: Pass over the objects that have no file.
        download: Download every object and compare its bytes, whatever checksum it has.
        no_follow_symlinks: Skip symbolic links.
        ignore_etag: Do not compare ETags; download each object that has no checksum.
        part_size: Fetch larger files in parts of this size, in bytes or as text ("16MiB").
        max_bandwidth: The most bytes a second, such as "50MB/s".
        sse_c, sse_c_key: True, and "fileb://PATH" of a 32-byte key. A key given as text shows in the process list.
        stall_timeout: Raise `Unconfirmed` after this long without progress (5m); 0 waits for ever.
        expected_bucket_owner: Fail unless the bucket belongs to this account.
        concurrency: The most requests at once; by default it adapts to the link.
        path_style: Put the bucket in the URL's path.
        request_payer: True agrees to pay for requests to a Requester Pays bucket.
        only_show_errors, no_progress: Log only errors, or no progress.
    """
    flags = arguments.without(locals(), "path", "url")
    return arguments.invocation("s3 verify", flags, [arguments.path("path", path), *arguments.names("url", [url])])


@blocking
def s3_rm(
    *urls: Strings,
    recursive: bool = False,
    whole_bucket: bool = False,
    exclude: Strings | None = None,
    exclude_from: StrPath | Iterable[StrPath] | None = None,
    include: Strings | None = None,
    missing_ok: bool = False,
    all_versions: bool = False,
    max_delete: int | None = None,
    plan: Plan | None = None,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    concurrency: int | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Delete keys or folders, and see each gone. `help(settle_aws)` has the shared arguments.

    Args:
        urls: The s3:// keys, one by one or in a list.
        recursive: Take each as a folder. It needs `yes` or `plan`.
        whole_bucket: With `recursive`, let the folder be the bucket's root.
        exclude, include: Globs of paths to leave out, and of those among them to take back.
        exclude_from: Files of globs to leave out, one a line.
        missing_ok: Accept a missing bucket, and a missing key that has keys under it.
        all_versions: Also delete versions, delete markers and unfinished uploads, for good.
        max_delete: Fail before any write if more keys and versions than this would be deleted.
        plan: In place of `yes`, delete only what was there at a dry run: its `Report`, also as a dict, bytes or a path.
        stall_timeout: Raise `Unconfirmed` after this long without progress (5m); 0 waits for ever.
        expected_bucket_owner: Fail unless the bucket belongs to this account.
        concurrency: The most requests at once; by default it adapts to the link.
        path_style: Put the bucket in the URL's path.
        request_payer: True agrees to pay for requests to a Requester Pays bucket.
        only_show_errors, no_progress: Log only errors, or no progress.
    """
    flags = arguments.without(locals(), "urls")
    return arguments.invocation("s3 rm", flags, arguments.names("urls", arguments.flattened(urls)))


@blocking
def s3_rb(
    url: str,
    *,
    force: bool = False,
    all_versions: bool = False,
    max_delete: int | None = None,
    plan: Plan | None = None,
    stall_timeout: Duration | None = None,
    expected_bucket_owner: str | None = None,
    concurrency: int | None = None,
    path_style: bool = False,
    request_payer: bool | str | None = None,
    only_show_errors: bool = False,
    no_progress: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Delete a bucket, and wait until it is seen gone. `help(settle_aws)` has the shared arguments.

    Args:
        url: The bucket, as "s3://BUCKET".
        force: Empty it first. It needs `yes` or `plan`.
        all_versions: Also delete versions, delete markers and unfinished uploads, for good.
        max_delete: Fail before any write if more keys and versions than this would be deleted.
        plan: In place of `yes`, delete only what was there at a dry run: its `Report`, also as a dict, bytes or a path.
        stall_timeout: Raise `Unconfirmed` after this long without progress (5m); 0 waits for ever.
        expected_bucket_owner: Fail unless the bucket belongs to this account.
        concurrency: The most requests at once; by default it adapts to the link.
        path_style: Put the bucket in the URL's path.
        request_payer: True agrees to pay for requests to a Requester Pays bucket.
        only_show_errors, no_progress: Log only errors, or no progress.
    """
    flags = arguments.without(locals(), "url")
    return arguments.invocation("s3 rb", flags, arguments.names("url", [url]))


@blocking
def eks_teardown(
    *clusters: Strings,
    delete_volumes: bool = False,
    delete_logs: bool = False,
    delete_stacks: bool = False,
    delete_vpc: str | None = None,
    delete_dns: Strings | None = None,
    keep: Strings | None = None,
    disable_protection: bool = False,
    skip_kubernetes: bool = False,
    kubernetes_timeout: Duration | None = None,
    missing_ok: bool = False,
    orphans: bool = False,
    vpc_id: str | None = None,
    terraform_state: StrPath | bytes | None = None,
    match_name: Strings | None = None,
    match_tag: Pairs | None = None,
    exclude_tag: Mapping[str, str | None] | Strings | None = None,
    exclude_name: Strings | None = None,
    older_than: timedelta | str | None = None,
    max_targets: int | None = None,
    regions: Strings | None = None,
    exclude_regions: Strings | None = None,
    plan: Plan | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Delete EKS clusters and all they own. It needs `yes` or `plan`. `help(settle_aws)` has the shared arguments.

    Args:
        clusters: Cluster names or ARNs, one by one or in a list.
        delete_volumes: Also delete the cluster's EBS volumes, and the data on them.
        delete_logs: Also delete the control plane's log group.
        delete_stacks: Also delete the CloudFormation stacks that eksctl made for the cluster, with all they hold.
        delete_vpc: Also delete the cluster's VPC, which has this id, and its network, unless something else uses it.
        delete_dns: In these Route 53 zones, given by id or name, also delete the records that point at the cluster's
            load balancers.
        keep: Leave these kinds of resource, and what they depend on.
        disable_protection: Lift deletion protection on the cluster and on what it owns.
        skip_kubernetes: Never contact the cluster's Kubernetes API.
        kubernetes_timeout: How long controllers get to clean up after their objects are deleted.
        missing_ok: Succeed if there is no such cluster and nothing of it is left.
        orphans, vpc_id: Delete what a cluster that no longer exists left in this VPC.
        terraform_state: The path of `terraform state pull` output, or that output as bytes. With no names, its
            clusters are the targets. The report then has `terraform_commands`.
        match_name: Take clusters whose name matches this glob. Selectors replace names, and must all match.
        match_tag: Take clusters that have these tags.
        exclude_tag: Leave clusters that have one of these tags; a value of None stands for any value.
        exclude_name: Leave clusters whose name matches one of these globs. Exclusions ignore letter case.
        older_than: Of the clusters that match by name or tag, take those made longer ago than this, such as "7d".
        max_targets: Refuse to act on more clusters than this (5).
        regions, exclude_regions: Run the selectors in these regions at once, or in "all" but the excluded ones.
        plan: In place of `yes`, change only what a dry run planned: its `Report`, also as a dict, bytes or a path.
    """
    flags = arguments.without(locals(), "clusters")
    operands = arguments.names("clusters", arguments.flattened(clusters))
    return arguments.invocation("eks teardown", flags, operands)


@blocking
def ec2_launch(
    name: str,
    *,
    image: str | None = None,
    instance_types: Strings | None = None,
    subnets: Strings | None = None,
    count: int | None = None,
    wait_for: Strings | None = None,
    instance_profile: str | None = None,
    key_name: str | None = None,
    user_data: StrPath | bytes | None = None,
    disk_size: int | str | None = None,
    tag: Pairs | None = None,
    ttl: timedelta | str | None = None,
    metadata_hop_limit: int | None = None,
    security_groups: Strings | None = None,
    temporary_security_group: bool = False,
    allow: Strings | None = None,
    public_ip: bool | None = None,
    no_public_ip: bool = False,
    max_price: float | str | None = None,
    on_demand: bool = False,
    on_demand_fallback: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Launch spot instances exactly once, and wait until they run. `help(settle_aws)` has the shared arguments.

    Args:
        name: Identifies the launch: the same name and options give the same instances. `image`, `instance_types` and
            `subnets` are needed too, except by `ec2_launch` with `wait_only`.
        image: An image id, or "resolve:ssm:PARAMETER".
        instance_types, subnets: What to choose from.
        count: How many instances must run (1).
        wait_for: Checks that each instance must also pass: "port:22", "status-checks" or "ssm".
        instance_profile: The instance profile's name or ARN.
        key_name: The SSH key pair.
        user_data: The path of a file of user data; or its content, as bytes.
        disk_size: The size of the image's root volume, in GiB.
        tag: Tags for all that is made.
        ttl: Let `ec2_teardown(expired=True)` remove the launch after this long, such as "2h".
        metadata_hop_limit: How many network hops a reply from the metadata service may take (2).
        security_groups: Security groups to join.
        temporary_security_group: Make a security group for this launch, closed unless `allow` opens it.
        allow: TCP ports or ranges of the temporary group to open, each such as "22:10.0.0.0/8".
        public_ip: Whether each instance gets a public IPv4 address; None leaves it to the subnet.
        no_public_ip: The same as `public_ip=False`.
        max_price: The most to pay for a spot instance, in dollars an hour.
        on_demand: Launch on-demand instances, not spot.
        on_demand_fallback: Launch on-demand instances once spot capacity has been lacking for `grace`.
    """
    return _launching("ec2 launch", arguments.without(locals(), "name"), arguments.names("name", [name]))


@blocking
@with_arguments_of(ec2_launch)
def ec2_run(
    name: str,
    command: Sequence[StrPath],
    *,
    image: str | None = None,
    instance_types: Strings | None = None,
    subnets: Strings | None = None,
    count: int | None = None,
    wait_for: Strings | None = None,
    instance_profile: str | None = None,
    key_name: str | None = None,
    user_data: StrPath | bytes | None = None,
    disk_size: int | str | None = None,
    tag: Pairs | None = None,
    ttl: timedelta | str | None = None,
    metadata_hop_limit: int | None = None,
    security_groups: Strings | None = None,
    temporary_security_group: bool = False,
    allow: Strings | None = None,
    public_ip: bool | None = None,
    no_public_ip: bool = False,
    max_price: float | str | None = None,
    on_demand: bool = False,
    on_demand_fallback: bool = False,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Launch instances, run a command here, then always tear them down. `help(settle_aws)` has the shared arguments.

    The report has the command's exit code as `command_exit_code`, and any but 0 raises `Failed`. An exception that
    stops the call reaches the caller only after the teardown.

    Args:
        command: A program and its arguments. It gets SETTLE_HOST, SETTLE_INSTANCE_IDS, SETTLE_PRIVATE_IPS and
            SETTLE_PUBLIC_IPS. It has no stdin and no terminal, and its output goes to the log.
    """
    flags = arguments.without(locals(), "name", "command")
    _, word = arguments.names("name", [name])
    # The command takes the one `--`, so none can keep the name from being read as a flag.
    if word.startswith("-"):
        raise UsageError(f'name cannot start with "-", and is {word!r}')
    return replace(_launching("ec2 run", flags, [word, *arguments.program("command", command)]), cleans_up=True)


def _launching(command: str, flags: dict[str, Any], operands: list[str]) -> Invocation:
    if flags["public_ip"] is False:
        flags["no_public_ip"] = True
    return arguments.invocation(command, flags, operands)


@blocking
def ec2_teardown(
    name: str | None = None,
    *,
    expired: bool = False,
    max_targets: int | None = None,
    regions: Strings | None = None,
    exclude_regions: Strings | None = None,
    plan: Plan | None = None,
    dry_run: bool = False,
    wait_only: bool = False,
    timeout: Duration | None = None,
    grace: Duration | None = None,
    yes: bool = False,
    expect_account: str | None = None,
    region: str | None = None,
    profile: str | None = None,
    session: Session | None = None,
    endpoint_url: str | None = None,
    ca_bundle: StrPath | None = None,
    report: StrPath | None = None,
    quiet: bool = False,
    verbose: bool = False,
    debug: bool = False,
    env: Variables | None = None,
    on_event: EventHandler | None = None,
) -> Invocation:
    """Remove all that a launch made, and search until nothing is left. `help(settle_aws)` has the shared arguments.

    Args:
        name: The name that was given to `ec2_launch`.
        expired: In place of a name, remove every launch that is past its `ttl`. It needs `yes` or `plan`.
        max_targets: Refuse to remove more expired launches than this; no limit by default.
        regions, exclude_regions: Look for expired launches in these regions at once, or in "all" but the excluded ones.
        plan: In place of `yes`, change only what a dry run planned: its `Report`, also as a dict, bytes or a path.
    """
    flags = arguments.without(locals(), "name")
    return arguments.invocation("ec2 teardown", flags, arguments.names("name", [] if name is None else [name]))


@blocking_text
def show(
    *reports: Plan | Iterable[Plan],
    output: Literal["text", "markdown"] = "text",
    verbose: bool = False,
    env: Variables | None = None,
) -> Invocation:
    """Return reports or plans as one text for people. It needs no credentials.

    Args:
        reports: Each a `Report`, also as a dict, bytes or a path; one by one or in a list.
        output: "markdown" is for job summaries, pull requests and chat.
        verbose: List every target.
        env: Variables to set for this call, on top of `os.environ`; None removes one.
    """
    return arguments.showing(reports, arguments.without(locals(), "reports"))
