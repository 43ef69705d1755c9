"""Reads protobuf without its schema, through `protoc --decode_raw`."""

import codecs
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

from .programs import Program

Message = dict[int, list[Any]]


def decode_raw(path: Path) -> Message:
    """Each field id has a list of numbers, strings or messages, which is empty if it is absent.

    protoc shows a string that also parses as a message as a message, so tests avoid such texts.
    """
    if not shutil.which("protoc"):
        pytest.skip("needs protoc (protobuf-compiler) to read Perfetto's traces")
    stack: list[Message] = [defaultdict(list)]
    for line in Program(("protoc", "--decode_raw"))(input=path.read_bytes()).lines:
        key, _, value = line.strip().partition(" ")
        if key == "}":
            stack.pop()
        elif value == "{":
            stack[-1][int(key)].append(defaultdict(list))
            stack.append(stack[-1][int(key)][-1])
        else:
            text = value.startswith('"')
            stack[-1][int(key[:-1])].append(
                codecs.decode(value[1:-1], "unicode_escape") if text else int(value, 0)
            )
    return stack[0]


def descend(message: Message, *ids: int) -> list[Any]:
    """All values at that path."""
    found: list[Any] = [message]
    for number in ids:
        found = [value for outer in found for value in outer.get(number, [])]
    return found


def flat(message: Message) -> dict[int, Any]:
    """For a message in which no field repeats."""
    return {number: values[0] for number, values in message.items() if values}
