"""Exceptions and warnings. The extension calls exception_for() and warn_of()."""

import errno
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ._display import printable


class Error(Exception):
    """The base of this package's exceptions."""


class UsageError(Error, ValueError):
    """An unknown option, event or field, a value that makes no sense, or use after close()."""


class FileError(Error, OSError):
    """The system refused something; `errno` says why."""

    def __str__(self) -> str:
        return self.strerror or ""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class NotATraceError(Error):
    """The file is of no format that is known."""


class DamagedError(Error):
    """Nothing can be read. Lesser damage is a DamageWarning."""


class LossError(Error):
    """Events were lost, and `strict` is set."""


class CancelledError(Error):
    """A cursor was used again after Ctrl-C had stopped it."""


class TraceWarning(UserWarning):
    """The base of this package's warnings."""


class NoticeWarning(TraceWarning):
    """What the program would give as a notice."""


class DamageWarning(TraceWarning):
    """The file is damaged, and what is intact has been read."""


class LossWarning(TraceWarning):
    """The tracer lost events."""


class SkippedWarning(TraceWarning):
    """One of many files could not be read, and the job went on without it."""


# In the order of enum tl_error_kind and enum tl_warning_kind.
_ERRORS: tuple[type[Exception], ...] = (
    Error,
    UsageError,
    FileError,
    MemoryError,
    NotATraceError,
    DamagedError,
    LossError,
    CancelledError,
)
_WARNINGS = (NoticeWarning, DamageWarning, LossWarning)
_collected: ContextVar[list[TraceWarning] | None] = ContextVar("warnings", default=None)


@contextmanager
def collect_warnings() -> Iterator[list[TraceWarning]]:
    """Puts this thread's warnings about traces into a list instead of issuing them."""
    found: list[TraceWarning] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)


def _readable(message: bytes) -> str:
    return printable(message.decode(errors="backslashreplace"), keep="\n")


def exception_for(kind: int, message: bytes, number: int) -> Exception:
    if _ERRORS[kind] is FileError:
        chosen = MissingFileError if number == errno.ENOENT else FileError
        return chosen(number, _readable(message))
    return _ERRORS[kind](_readable(message))


def warn_of(kind: int, message: bytes) -> None:
    warn(_WARNINGS[kind](_readable(message)))


def warn(warning: TraceWarning) -> None:
    """Blames the nearest caller outside the package."""
    if (collected := _collected.get()) is not None:
        collected.append(warning)
        return
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    # warnings.warn() would keep quiet when the same line gives the same short result again.
    place = frame.f_code.co_filename, frame.f_lineno, frame.f_globals.get("__name__", "")
    warnings.warn_explicit(warning, type(warning), *place)
