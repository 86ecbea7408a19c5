"""Starts a helper server that prints its ports as a line of JSON and exits when its stdin closes."""

import http.client
import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any, Self


class Server:
    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        # In its own session, so that Ctrl-C reaches only the parent, which then closes the pipe.
        self._process = subprocess.Popen(
            command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            self.close()
            raise RuntimeError(f"{command[0]} exited with {self._process.returncode} before it was listening")
        ports = json.loads(line)
        self.port: int = ports["port"]
        self._control_port: int = ports["control_port"]

    def _request(self, method: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._control_port, timeout=60)
        try:
            connection.request(method, path, json.dumps(body))
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        if reply.status != 200:
            raise RuntimeError(f"{method} {path}: {text}")
        return json.loads(text)

    def close(self) -> None:
        if self._process.returncode is None:
            self._process.communicate(timeout=30)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
