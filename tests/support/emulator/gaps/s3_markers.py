"""S3: with `s3_marks_absent_keys`, a versioned bucket gives a delete marker also to a key that it never had."""

from types import SimpleNamespace

from moto.s3.models import FakeDeleteMarker, S3Backend

from support.emulator.hooks import Setting, patch

MARKS_ABSENT_KEYS = Setting("s3_marks_absent_keys", False)


@patch(S3Backend)
def _set_delete_marker(original, backend, bucket_name, key_name):
    keys = backend.get_bucket(bucket_name).keys
    if key_name in keys or not MARKS_ABSENT_KEYS.value:
        return original(backend, bucket_name, key_name)
    keys[key_name] = marker = FakeDeleteMarker(SimpleNamespace(name=key_name))
    return marker
