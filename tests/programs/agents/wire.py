"""trace-cmd's agent protocol, written from its structures, for peers that misbehave."""

import socket
import struct
from dataclasses import dataclass

CLOSE, DATA, DATA_END, REFUSAL, REQUEST, RESPONSE, CLOSED, SYNC = 0, 3, 4, 5, 6, 7, 8, 9
RESPONSE_FIELDS = struct.Struct(">IIIQ16sI")
HANG_SECONDS = 120


def message(kind: int, fixed: bytes = b"", payload: bytes = b"") -> bytes:
    return struct.pack(">III", 12 + len(fixed) + len(payload), kind, len(fixed)) + fixed + payload


def request(words: str, methods: bytes = b"") -> bytes:
    arguments = b"".join(word.encode() + b"\0" for word in words.split())
    values = (struct.pack(">I", len(words.split())) + arguments, methods + b"\0")
    payload = b"".join(struct.pack(">II", n, len(value)) + value for n, value in enumerate(values))
    return message(REQUEST, struct.pack(">IIQ", 0, 0, 1), payload)


def response(cpus: int, ports: list[int], page_size: int = 4096) -> bytes:
    fixed = RESPONSE_FIELDS.pack(0, cpus, page_size, 2, b"", 0)
    return message(RESPONSE, fixed, b"".join(b"%d\0" % port for port in ports))


def data(whole: bytes) -> bytes:
    parts = (whole[at : at + 8180] for at in range(0, len(whole), 8180))
    return b"".join(message(DATA, payload=part) for part in parts) + message(DATA_END)


@dataclass
class Message:
    kind: int
    fixed: bytes
    payload: bytes

    @property
    def ports(self) -> list[int]:
        return [int(port) for port in self.payload.split(b"\0")[:-1]]

    @property
    def sync_port(self) -> int:
        return int(RESPONSE_FIELDS.unpack(self.fixed)[-1])


class Peer:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(HANG_SECONDS)
        self.socket = connection
        self.reader = connection.makefile("rb")

    def send(self, raw: bytes) -> "Peer":
        self.socket.sendall(raw)
        return self

    def receive(self) -> Message | None:
        """None once the other end has closed."""
        try:
            header = self.reader.read(12)
        except ConnectionError:
            return None
        if not header:
            return None
        size, kind, fixed = struct.unpack(">III", header)
        return Message(kind, self.reader.read(fixed), self.reader.read(size - 12 - fixed))

    def expect(self, kind: int) -> Message:
        got = self.receive()
        assert got, "closed"
        assert got.kind == kind, got
        return got

    def head(self) -> bytes:
        parts = []
        while (got := self.receive()) and got.kind == DATA:
            parts.append(got.payload)
        return b"".join(parts)

    def last_words(self) -> str:
        """Waits for the other end to close, and returns its reason, if it gave one."""
        reason = ""
        while got := self.receive():
            reason = got.payload.decode() if got.kind == REFUSAL else reason
        self.close()
        return reason

    def close(self) -> None:
        self.reader.close()
        self.socket.close()


def connect(port: int, source: str = "127.0.0.1") -> Peer:
    return Peer(socket.create_connection(("127.0.0.1", port), source_address=(source, 0)))
