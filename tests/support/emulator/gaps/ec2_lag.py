"""EC2 does not know a fleet's instances at once. The tests' second client is exempt, and sees what really exists."""

import math
import time

from moto.ec2.exceptions import InvalidInstanceIdError
from moto.ec2.responses.instances import InstanceResponse

from support.emulator.hooks import Setting, patch
from support.sealed import SECOND_CLIENT

# Seconds for which searches miss a new instance.
SEARCH_LAG = Setting("ec2_search_lag", 0)
# Seconds for which a new instance's id is not found.
ID_LAG = Setting("ec2_id_lag", 0)


def _unknown_ids(response, lag):
    if SECOND_CLIENT in response.headers.get("User-Agent", ""):
        return set()
    since = time.monotonic() - lag.value
    instances = response.ec2_backend.all_instances()
    return {instance.id for instance in instances if getattr(instance, "ordered_at", -math.inf) > since}


def _refuse_unknown_ids(response):
    if unknown := _unknown_ids(response, ID_LAG).intersection(response._get_param("InstanceIds", [])):
        raise InvalidInstanceIdError(min(unknown))


@patch(InstanceResponse)
def describe_instances(original, response):
    _refuse_unknown_ids(response)
    reply = original(response)
    # A filter on ids is a read by id that leaves out what it does not find.
    is_by_id = response._get_param("InstanceIds") or "instance-id" in response._filters_from_querystring()
    unknown = _unknown_ids(response, ID_LAG if is_by_id else SEARCH_LAG)
    # A reservation's instances are of one age.
    reservations = reply.result["Reservations"]
    reservations[:] = [each for each in reservations if unknown.isdisjoint(one.id for one in each.instances)]
    return reply


@patch(InstanceResponse)
def terminate_instances(original, response):
    _refuse_unknown_ids(response)
    return original(response)
