"""A server in front of the emulator that adds foreign records to each zone's listing, and passes on every other call.

The emulator sorts a whole zone for each page. That would set the pace, and hide whether settle keeps to the quota.
"""

import heapq
import http.client
import re
import threading
from bisect import bisect_left
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from typing import NamedTuple, Self
from urllib.parse import parse_qsl

from support.sealed import Endpoint

PAGE_SIZE = 300
RECORD_SET = re.compile(r"<ResourceRecordSet>.*?</ResourceRecordSet>", re.DOTALL)


class Record(NamedTuple):
    """Its fields are in the order by which Route 53 sorts."""

    labels: list[str]
    kind: str
    xml: str = ""


def _labels(name: str) -> list[str]:
    return name.rstrip(".").split(".")[::-1]


def _record(xml: str) -> Record:
    fields = dict(re.findall(r"<(Name|Type)>(.*?)</", xml))
    return Record(_labels(fields["Name"]), fields["Type"], xml)


def _foreign_record(name: str) -> Record:
    value = "<ResourceRecords><ResourceRecord><Value>192.0.2.1</Value></ResourceRecord></ResourceRecords>"
    return _record(f"<ResourceRecordSet><Name>{name}.</Name><Type>A</Type><TTL>60</TTL>{value}</ResourceRecordSet>")


class CrowdedZone(ThreadingHTTPServer):
    """The emulator does not have the foreign records, so it refuses any batch that would delete one."""

    request_queue_size = 256

    def __init__(self, upstream: Endpoint, zone_name: str, count: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.endpoint = upstream, replace(upstream, port=self.server_port)
        self._foreign = sorted(_foreign_record(f"host-{number}.{zone_name}") for number in range(count))

    def page(self, own_listing: str, query: dict[str, str]) -> str:
        start = Record(_labels(query.get("name", "")), query.get("type", ""))
        size = min(int(query.get("maxitems", PAGE_SIZE)), PAGE_SIZE)
        own = sorted(record for record in map(_record, RECORD_SET.findall(own_listing)) if record >= start)
        first = bisect_left(self._foreign, start)
        records = list(islice(heapq.merge(own, self._foreign[first : first + size + 1]), size + 1))
        following = "".join(
            f"<NextRecordName>{'.'.join(reversed(record.labels))}.</NextRecordName>"
            f"<NextRecordType>{record.kind}</NextRecordType>"
            for record in records[size:]
        )
        return (
            f"<ListResourceRecordSetsResponse><MaxItems>{size}</MaxItems>"
            f"<ResourceRecordSets>{''.join(record.xml for record in records[:size])}</ResourceRecordSets>"
            f"<IsTruncated>{'true' if following else 'false'}</IsTruncated>{following}</ListResourceRecordSetsResponse>"
        )

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: CrowdedZone
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        is_listing = self.command == "GET" and path.rstrip("/").endswith("/rrset")
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = http.client.HTTPConnection(self.server.upstream.address, timeout=60)
        try:
            connection.request(self.command, path if is_listing else self.path, request, dict(self.headers))
            reply = connection.getresponse()
            body = reply.read()
        finally:
            connection.close()
        if is_listing and reply.status == 200:
            body = self.server.page(body.decode(), dict(parse_qsl(query))).encode()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("content-length", "connection", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_DELETE = do_GET
