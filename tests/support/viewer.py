"""Runs `tracelathe view` on a loopback port, and makes requests of it."""

import http.client
import json
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlencode, urlsplit

from .programs import HANG_SECONDS, TRACELATHE, decode


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body.decode())


class Viewer:
    def __init__(self, address: str, process: "subprocess.Popen[str]") -> None:
        parts = urlsplit(address)
        self.address, self.process = address, process
        self.host, self.port, self.root = parts.hostname or "", parts.port or 0, parts.path

    def target(self, path: str, /, **parameters: Any) -> str:
        """A list repeats its parameter. In a name, _ stands for -, unless it starts with hide_."""
        named = {re.sub("(?<!^hide)_", "-", name): value for name, value in parameters.items()}
        query = urlencode(named, doseq=True, errors="surrogateescape")
        return self.root + path + (f"?{query}" if query else "")

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.host, self.port, timeout=HANG_SECONDS)

    def send(
        self, target: str, headers: dict[str, str] | None = None, method: str = "GET"
    ) -> Reply:
        with closing(self.connect()) as connection:
            connection.request(method, target, headers=headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def request(self, path: str, /, **parameters: Any) -> Reply:
        return self.send(self.target(path, **parameters))

    def get(self, path: str, /, **parameters: Any) -> Any:
        """The JSON of a request that must succeed."""
        reply = self.request(path, **parameters)
        assert reply.status == 200, (reply.status, reply.body)
        return reply.json


@contextmanager
def viewing(
    *arguments: Any, status: int = 0, opens: bool = False, **popen: Any
) -> Iterator[Viewer]:
    """Stops the server afterwards, and checks its exit status, which also tells of leaks."""
    flags = [] if opens else ["--no-open"]
    command = [str(TRACELATHE), "view", *flags, *map(str, arguments)]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, **popen
        ) as process,
    ):
        assert process.stdout
        try:
            if address := process.stdout.readline().rstrip("\n"):
                yield Viewer(address, process)
            process.send_signal(signal.SIGTERM)
            process.wait(HANG_SECONDS)
        finally:
            process.kill()
            errors.seek(0)
            print(decode(errors.read()), end="")
        assert address, "the viewer did not start"
        assert process.returncode == status
