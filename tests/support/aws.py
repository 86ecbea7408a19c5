"""The second client: boto3, straight to the server, to set a scene and to see what really happened."""

from functools import cache
from typing import Any

import boto3
from botocore.config import Config

from support.sealed import REGION, SECOND_CLIENT, Endpoint


class Aws:
    """`aws.ec2`, `aws.s3` and so on are clients in the default region."""

    def __init__(self, endpoint: Endpoint, sees_lag: bool = False) -> None:
        """With `sees_lag`, the emulator hides new instances from this client as it does from settle."""
        self.endpoint = endpoint
        self._agent = None if sees_lag else SECOND_CLIENT

    def client(self, service: str, region: str = REGION) -> Any:
        return _client(self.endpoint, service, region, self._agent)

    def __getattr__(self, service: str) -> Any:
        if service.startswith("_"):
            raise AttributeError(service)
        return self.client(service)


@cache
def _session() -> Any:
    return boto3.Session()


@cache
def _client(endpoint: Endpoint, service: str, region: str, agent: str | None) -> Any:
    return _session().client(
        service,
        region_name=region,
        endpoint_url=endpoint.url,
        aws_access_key_id=endpoint.access_key,
        aws_secret_access_key=endpoint.secret_key,
        config=Config(
            proxies={}, retries={"total_max_attempts": 1}, s3={"addressing_style": "path"}, user_agent_extra=agent
        ),
    )
