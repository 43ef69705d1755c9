"""Compares Babeltrace's text of a trace with that of its conversion, whose types may differ."""

import re

_STRING = r'"(?:[^"\\]|\\.)*"'
_OWN_SOURCE = r'\{ (?:length = \d+|chosen = (?:\d+|\( "\w+" : container = \d+ \))), value = '
_BLOB = r"\{(?P<blob>(?: [0-9a-f]{2})*) \}"
_FLAGS = rf"(?P<bits>0x[0-9A-F]+)(?: \{{(?: {_STRING},?)* \}})?"
_NAME = r'[^{}(),="]+ = '
_TOKEN = re.compile(
    rf"{_OWN_SOURCE}|{_BLOB}|{_FLAGS}|(?P<text>{_STRING})|<none>|{_NAME}"
    r"|(?P<word>[^\s{}\[\](),]+)"
)


def values_in(line: str) -> list[str]:
    """Without the fields' names, the nesting, and the lengths and tags that conversion adds."""
    values = []
    for token in _TOKEN.finditer(re.sub(r"\[\d+\] = ", "", line)):
        if token["blob"] is not None:
            values += [byte.lstrip("0") or "0" for byte in token["blob"].upper().split()]
        elif token["bits"]:
            values.append(token["bits"][2:].lstrip("0") or "0")
        elif value := token["text"] or token["word"]:
            values.append(value)
    return values


def _is_same(original: str, converted: str) -> bool:
    if original in ("true", "false") and converted.isdigit():
        return (original == "true") == (converted != "0")
    return original == converted


def assert_same_values(original: list[str], converted: list[str]) -> None:
    for before, after in zip(original, converted, strict=True):
        if before != after:
            pairs = zip(values_in(before), values_in(after), strict=True)
            assert all(_is_same(*pair) for pair in pairs), (before, after)
