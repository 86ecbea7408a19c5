"""One run of each kind of row: what is there before it, and the check of what it left."""

import shutil
from dataclasses import replace
from functools import cached_property

from upload_arena import Arena, Run
from upload_commands import CRT, Job, check_crt_is_used
from upload_sources import Source


class Work:
    def __init__(self, arena: Arena, source: Source, stale: Source | None = None) -> None:
        self._arena = arena
        self._store = arena.store
        self._source = source
        self._stale = stale
        self._first_nights: dict[str, Job] = {}

    def run(self, tool: str) -> Run:
        match self._arena.row.mode:
            case "upload" | "mirror":
                return self._upload(tool)
            case "rerun":
                return self._rerun(tool)
            case "get":
                return self._get(tool)
            case "rm":
                return self._remove(tool)

    def warm_up(self, tool: str) -> None:
        if tool == CRT and self._arena.row.mode == "get":
            check_crt_is_used(self._arena.job(self._source, self._backup, "get"))
        elif tool == CRT:
            check_crt_is_used(self._arena.job(self._source, self._store.new_bucket()))
        self.run(tool)

    def _upload(self, tool: str) -> Run:
        bucket = self._filled(self._stale) if self._stale else self._store.new_bucket()
        run = self._arena.run(tool, self._arena.job(self._source, bucket, self._arena.row.mode))
        self._check(tool, bucket, self._source)
        self._store.discard(bucket)
        return run

    def _rerun(self, tool: str) -> Run:
        """Each tool keeps the bucket and the home of its own first upload."""
        if tool not in self._first_nights:
            self._first_nights[tool] = self._arena.job(self._source, self._store.new_bucket())
            self._arena.run(tool, self._first_nights[tool])
        job = replace(self._first_nights[tool], mode="rerun")
        if self._arena.row.evicted:
            self._source.evict()
        run = self._arena.run(tool, job)
        self._check(tool, job.bucket, self._source)
        return run

    def _get(self, tool: str) -> Run:
        job = self._arena.job(self._source, self._backup, "get")
        run = self._arena.run(tool, job)
        if not self._source.is_copied_to(job.copy):
            raise SystemExit(f"{tool} exited 0, but its copy differs from the source")
        shutil.rmtree(job.route.home)
        return run

    def _remove(self, tool: str) -> Run:
        bucket = self._filled(self._source)
        run = self._arena.run(tool, self._arena.job(self._source, bucket, "rm"))
        self._check(tool, bucket, replace(self._source, digests={}))
        self._store.discard(bucket)
        return run

    @cached_property
    def _backup(self) -> str:
        """The bucket that every tool downloads."""
        return self._filled(self._source)

    def _filled(self, source: Source) -> str:
        tool = self._arena.row.filled_by
        job = self._arena.job(source, self._store.new_bucket(), direct=True)
        self._arena.run(tool, job)
        self._check(tool, job.bucket, source)
        return job.bucket

    def _check(self, tool: str, bucket: str, expected: Source) -> None:
        if not self._store.holds(bucket, expected):
            raise SystemExit(f"{tool} exited 0, but the bucket does not hold just what it should")
