"""What the tests of downloads and deletions share."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from support.s3 import Bucket
from support.settle import Argument, Report, Settle


def files_in(folder: Path) -> dict[str, bytes]:
    """Every file under it, temporary ones too."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fill(bucket: Bucket, objects: Mapping[str, bytes], prefix: str = "") -> None:
    for key, data in objects.items():
        bucket.put(prefix + key, data)


def put_in_parts(bucket: Bucket, key: str, parts: Sequence[bytes]) -> None:
    named = {"Bucket": bucket.name, "Key": key}
    named["UploadId"] = bucket.s3.create_multipart_upload(**named)["UploadId"]
    sent = [
        {"PartNumber": number, "ETag": bucket.s3.upload_part(**named, PartNumber=number, Body=part)["ETag"]}
        for number, part in enumerate(parts, 1)
    ]
    bucket.s3.complete_multipart_upload(**named, MultipartUpload={"Parts": sent})


def begin_upload(bucket: Bucket, key: str) -> None:
    upload = bucket.s3.create_multipart_upload(Bucket=bucket.name, Key=key)["UploadId"]
    bucket.s3.upload_part(Bucket=bucket.name, Key=key, UploadId=upload, PartNumber=1, Body=b"part")


def markers(bucket: Bucket) -> list[str]:
    """The key of each delete marker."""
    return sorted(it["Key"] for it in bucket.s3.list_object_versions(Bucket=bucket.name).get("DeleteMarkers", []))


def exists(bucket: Bucket) -> bool:
    return any(found["Name"] == bucket.name for found in bucket.s3.list_buckets()["Buckets"])


def by_key(report: Report, bucket: Bucket, field: str) -> dict[str, Any]:
    return {target["id"].removeprefix(bucket.url()): target[field] for target in report.targets()}


def failures(report: Report, bucket: Bucket) -> dict[str, str]:
    """The error code of each target that has one."""
    return {key: error["code"] for key, error in by_key(report, bucket, "error").items() if error}


def save_plan(settle: Settle, *arguments: Argument) -> Path:
    path = settle.home / "plan.json"
    path.write_text(json.dumps(settle.report(*arguments, "--dry-run")))
    return path
