"""One CPU's ring-buffer pages."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .abi import Abi, padded

PADDING, TIME_EXTEND, ABSOLUTE_TIME = 29, 30, 31
DELTA_BITS = 27
LONGEST_SHORT_PAYLOAD = 28 * 4
EVENTS_LOST, COUNT_STORED = 1 << 31, 1 << 30

HEADER_EVENT = (
    b"# compressed entry header\n"
    b"\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n\tarray       :   32 bits\n\n"
    b"\tpadding     : type == 29\n\ttime_extend : type == 30\n\ttime_stamp : type == 31\n"
    b"\tdata max type_len  == 28\n"
)


def header_page(abi: Abi, page_size: int) -> bytes:
    data = 8 + abi.long_size
    return (
        "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
        f"\tfield: local_t commit;\toffset:8;\tsize:{abi.long_size};\tsigned:1;\n"
        "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
        f"\tfield: char data;\toffset:{data};\tsize:{page_size - data};\tsigned:1;\n"
    ).encode()


def read_page(abi: Abi, page: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the time and payload of each event of an intact page."""
    time, at = abi.unpack(page[:8]), 8 + abi.long_size
    end = at + abi.unpack(page[8:at]) % (1 << 27)
    while at < end:
        header, word = abi.unpack(page[at : at + 4]), abi.unpack(page[at + 4 : at + 8])
        big = abi.order == "big"
        kind, delta = divmod(header, 1 << DELTA_BITS) if big else (header & 31, header >> 5)
        if kind == PADDING and delta == 0:
            return
        if kind in (TIME_EXTEND, ABSOLUTE_TIME):
            time = (time if kind == TIME_EXTEND else 0) + (word << DELTA_BITS) + delta
            at += 8
            continue
        time += delta
        after = at + 4 + (word if kind in (0, PADDING) else 4 * kind)
        if kind != PADDING:
            yield time, page[at + (4 if kind else 8) : after]
        at = after


@dataclass
class Page:
    time: int
    data: bytearray = field(default_factory=bytearray)
    flags: int = 0
    lost: int = 0
    event_times: list[int] = field(default_factory=list)


class RingBuffer:
    """Takes records in time order, and opens pages and extends times as the kernel does."""

    def __init__(self, abi: Abi, page_size: int) -> None:
        self.abi = abi
        self.page_size = page_size
        self.pages: list[Page] = []
        self._time = 0
        self._page_is_open = False

    def new_page(self, time: int) -> None:
        """Starts a page with this base time. It stays in the file even if nothing is added."""
        self.pages.append(Page(time))
        self._time, self._page_is_open = time, True

    def lose(self, time: int, count: int | None = None) -> None:
        """Starts a page that says that `count` events, or an unknown number, were lost."""
        self.new_page(time)
        self.pages[-1].flags = EVENTS_LOST | (0 if count is None else COUNT_STORED)
        self.pages[-1].lost = count or 0

    def add_payload(self, time: int, payload: bytes, *, long_form: bool = False) -> None:
        body = padded(payload, 4)
        if long_form or len(body) > LONGEST_SHORT_PAYLOAD:
            self._add_record(time, 0, self.abi.u32(len(body) + 4) + body)
        else:
            self._add_record(time, len(body) // 4, body)
        self.pages[-1].event_times.append(time)

    def discard(self, time: int, size: int = 16) -> None:
        """Adds a filtered-out event. `time` must advance: a delta of 0 would end the page."""
        self._add_record(time, PADDING, self.abi.u32(size) + b"\xee" * (size - 4))

    def absolute_time(self, time: int) -> None:
        self._make_room(time, 8)
        self._add_time(ABSOLUTE_TIME, time % (1 << 59))
        self._time = time

    def set_clock_back(self, time: int) -> None:
        """The kernel stays on its page, and writes the new time in full."""
        self._time = time
        self.absolute_time(time)

    def pad_to_end(self) -> None:
        """Fills the page with one padding record and junk, all counted as committed."""
        rest = self._room() - 4
        self.pages[-1].data += self._header(PADDING, 0) + b"\xee" * rest
        self._page_is_open = False

    def page_bytes(self) -> list[bytes]:
        return [self._serialise(page) for page in self.pages]

    def _serialise(self, page: Page) -> bytes:
        # The kernel adds the loss flag as an int, so its sign spreads through a 64-bit word.
        commit = len(page.data) + page.flags - (1 << 32 if page.flags else 0)
        count = self.abi.long(page.lost) if page.flags & COUNT_STORED else b""
        raw = self.abi.u64(page.time) + self.abi.long(commit) + page.data + count
        return raw.ljust(self.page_size, b"\0")

    def _room(self) -> int:
        page = self.pages[-1]
        longs = 2 if page.flags & COUNT_STORED else 1
        return self.page_size - 8 - longs * self.abi.long_size - len(page.data)

    def _make_room(self, time: int, size: int) -> None:
        if not self._page_is_open or time < self._time or size > self._room():
            self.new_page(time)
        if size > self._room():
            raise ValueError(f"a record of {size} bytes does not fit a page")

    def _header(self, kind: int, delta: int) -> bytes:
        big = self.abi.order == "big"
        return self.abi.u32(kind << DELTA_BITS | delta if big else delta << 5 | kind)

    def _add_time(self, kind: int, value: int) -> None:
        high, low = divmod(value, 1 << DELTA_BITS)
        self.pages[-1].data += self._header(kind, low) + self.abi.u32(high)

    def _add_record(self, time: int, kind: int, body: bytes) -> None:
        is_far = self._page_is_open and (time - self._time) >> DELTA_BITS
        self._make_room(time, 4 + len(body) + (8 if is_far else 0))
        delta = time - self._time
        if delta >> DELTA_BITS:
            self._add_time(TIME_EXTEND, delta)
            delta = 0
        self.pages[-1].data += self._header(kind, delta) + body
        self._time = time
