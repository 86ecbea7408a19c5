"""Route 53: a deletion must repeat the record set, a batch is all or nothing, and listings begin where AWS's do."""

from moto.core.responses import ActionResult
from moto.route53.models import RecordSet, Route53Backend, route53_backends
from moto.route53.responses import Route53

from support.emulator.hooks import control, patch, refusal
from support.sealed import ACCOUNT

PAGE_SIZE = 300


def _canonical(name):
    return name.lower().replace("*", r"\052").rstrip(".") + "."


def _place(name, kind="", identifier=""):
    """Where a record set comes in a listing."""
    return _canonical(name).split(".")[::-1], kind or "", identifier or ""


def _place_of(record):
    return _place(record.name, record.type, record.set_identifier)


def _record(fields):
    values = [each["Value"] for each in fields.get("ResourceRecords", [])]
    record = RecordSet(fields | {"Name": _canonical(fields["Name"]), "ResourceRecords": values})
    if record.alias_target:
        record.alias_target["DNSName"] = _canonical(record.alias_target["DNSName"])
    return record


@patch(Route53Backend)
def change_resource_record_sets(_original, backend, zone_id, changes):
    zone = backend.get_hosted_zone(zone_id)
    records = {(each.name, each.type, each.set_identifier): each for each in zone.rrsets}
    for change in changes:
        record = _record(change["ResourceRecordSet"])
        key = record.name, record.type, record.set_identifier
        tried = f"Tried to {change['Action'].lower()} resource record set [name='{record.name}', type='{record.type}']"
        if change["Action"] == "CREATE" and key in records:
            raise refusal("InvalidChangeBatch", f"[{tried} but it already exists]")
        if change["Action"] != "DELETE":
            records[key] = record
        elif key not in records:
            raise refusal("InvalidChangeBatch", f"[{tried} but it was not found]")
        elif vars(records.pop(key)) != vars(record):
            raise refusal("InvalidChangeBatch", f"[{tried} but the values provided do not match the current values]")
    zone.rrsets = list(records.values())


@patch(Route53)
def list_resource_record_sets(_original, response):
    records = sorted(response.backend.get_hosted_zone(response._get_param("HostedZoneId")).rrsets, key=_place_of)
    if name := response._get_param("StartRecordName"):
        start = _place(name, response._get_param("StartRecordType"), response._get_param("StartRecordIdentifier"))
        records = [record for record in records if _place_of(record) >= start]
    size = min(response._get_int_param("MaxItems", PAGE_SIZE), PAGE_SIZE)
    page = {"ResourceRecordSets": records[:size], "IsTruncated": len(records) > size, "MaxItems": size}
    for following in records[size : size + 1]:
        page |= {
            "NextRecordName": following.name,
            "NextRecordType": following.type,
            "NextRecordIdentifier": following.set_identifier,
        }
    return ActionResult(page)


@patch(Route53)
def list_hosted_zones_by_name(_original, response):
    name = response._get_param("DNSName")
    zones = sorted(response.backend.zones.values(), key=lambda zone: _place(zone.name))
    following = [zone for zone in zones if not name or _place(zone.name) >= _place(name)]
    return ActionResult({"DNSName": name, "HostedZones": following, "IsTruncated": False, "MaxItems": 100})


@control
def dns_add_many(zone_id, count):
    zone = route53_backends[ACCOUNT]["aws"].get_hosted_zone(zone_id)
    for number in range(count):
        name = _canonical(f"host-{number}.{zone.name}")
        zone.add_rrset({"Name": name, "Type": "A", "TTL": 60, "ResourceRecords": ["192.0.2.1"]})
