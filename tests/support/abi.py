"""The traced kernel's byte order and word size."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Abi:
    order: Literal["little", "big"] = "little"
    long_size: int = 8

    def __str__(self) -> str:
        return f"{self.order}{self.long_size * 8}"

    def pack(self, value: int, size: int) -> bytes:
        """Negative and oversized values wrap, as an assignment in C would."""
        return (value % (1 << 8 * size)).to_bytes(size, self.order)

    def unpack(self, raw: bytes) -> int:
        return int.from_bytes(raw, self.order)

    def u16(self, value: int) -> bytes:
        return self.pack(value, 2)

    def u32(self, value: int) -> bytes:
        return self.pack(value, 4)

    def u64(self, value: int) -> bytes:
        return self.pack(value, 8)

    def long(self, value: int) -> bytes:
        return self.pack(value, self.long_size)


LITTLE_64 = Abi("little", 8)
LITTLE_32 = Abi("little", 4)
BIG_64 = Abi("big", 8)
BIG_32 = Abi("big", 4)
ALL_ABIS = (LITTLE_64, LITTLE_32, BIG_64, BIG_32)


def padded(raw: bytes, alignment: int) -> bytes:
    return raw + bytes(-len(raw) % alignment)
