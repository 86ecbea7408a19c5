"""Keeps a fleet's errors whole behind a fault proxy that was built when it still modelled fleets.

Such a proxy puts an empty `<errorSet>` before the text `</CreateFleetResponse>`, and the client reads only that one.
XML allows a space in an end tag. Nothing needs this module once the proxy is rebuilt.
"""

from moto.ec2.responses.fleets import Fleets

from support.emulator.hooks import patch


@patch(Fleets)
def serialized(original, response, result):
    status, headers, body = original(response, result)
    return status, headers, body.replace("</CreateFleetResponse>", "</CreateFleetResponse >")
