"""Events that users define. The formats and the kernel's text are those of Linux 6.12."""

import struct

from tests.support.container import write_container
from tests.support.events import EventFormat
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

SYMBOLS = {0x81000000: "__schedule", 0x81000BF0: "do_idle", 0x81000E90: "last"}


def written(dat, event, real_fields):
    """`real_fields` maps stand-ins to the fields that the writer cannot lay out."""
    trace = Trace(symbols=SYMBOLS)
    trace.cpu(0).add(SECOND, event)
    container = trace.container()
    (text,) = container.formats[event.format.system]
    for stand_in, real in real_fields.items():
        assert stand_in in text
        text = text.replace(stand_in, real)
    container.formats[event.format.system] = [text]
    write_container(container, dat)
    return dat


def place(offset, size):
    return size << 16 | offset


def test_synthetic_event_with_a_string_and_a_stack(dat):
    fields = ["u64 d", "u64 s", "u64 st", "u8 data[]"]
    print_fmt = '"d=%llu, s=%s, st=%s", REC->d, __get_str(s), __get_stacktrace(st)'
    data = b"bash\0\0\0\0" + struct.pack("<4Q", 2, 0x810005BC, 0x81000D62, 0)
    event = EventFormat("synthetic", "lat", fields, print_fmt)(
        d=7, s=place(32, 5), st=place(40, 32), data=data
    )
    real = {b"u64 s;": b"__data_loc char[] s;", b"u64 st;": b"__data_loc unsigned long[] st;"}
    path = written(dat, event, real)
    assert " d=7, s=bash, st=STACK:\n=> __schedule+0x5bc\n" in tracelathe("report", path).out
    assert tracelathe("report", "--style", "ftrace", path).out.endswith(
        "lat: d=7 s=bash st=STACK:\n=> __schedule+0x5bc/0xbf0\n=> do_idle+0x172/0x2a0\n\n"
    )


def test_probe_with_an_array_of_strings(dat):
    print_fmt = r'"v={\"%s\",\"%s\",\"%s\"}", __get_str(v[0]), __get_str(v[1]), __get_str(v[2])'
    event = EventFormat("kprobes", "a", ["u32 v[3]", "u8 data[]"], print_fmt)(
        v=[place(20, 3), place(23, 5), place(28, 3)], data=b"ls\0/etc\0-l\0"
    )
    path = written(dat, event, {b"u32 v[3];": b"__data_loc char[][3] v;"})
    assert tracelathe("report", path).out.endswith(' v={"ls","/etc","-l"}\n')
