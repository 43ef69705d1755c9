"""Names, inlined frames, source lines and unwinding, as `script` prints them."""

import http.server
import lzma
import os
import platform
import random
import re
import resource
import struct
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.binaries import (
    Mapping,
    addresses,
    build_id,
    capture,
    code_mapping,
    compile_program,
    copy_into,
    line_of,
    tool,
)
from tests.support.programs import SHARED, TRACELATHE, Program, tracelathe, unpack_shared
from tests.support.reference_perf import portable_addr2line
from tests.support.samples import PID, RELEASE, write_addresses, write_stacks

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the programs are x86-64")

BASE = 0x7F0000000000
KERNEL = 0xFFFFFFFF81000000
MODULE = 0xFFFFFFFFC0000000
INNERMOST = ["innermost (inlined)", "inner (inlined)", "leaf"]


@pytest.fixture(autouse=True)
def _private_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DEBUGINFOD_URLS", "")


@pytest.fixture(scope="session")
def perf(tmp_path_factory):
    """perf 6.12's `script`, with an addr2line."""
    wrapper = SHARED / "tools/reference"
    program = Program((str(wrapper), "perf")) if wrapper.exists() else tool("perf")
    if "version 6.12" not in program.run("version").out:
        pytest.skip("needs perf 6.12 to compare with")
    addr2line = portable_addr2line(tmp_path_factory.mktemp("addr2line"))
    return Program((*program.command, "script", "--force", "--addr2line", str(addr2line)))


@pytest.fixture(scope="session")
def calls(tmp_path_factory):
    return compile_program(
        "gcc", "calls.c", tmp_path_factory.mktemp("calls") / "calls", "-O2", "-g"
    )


@pytest.fixture
def data(tmp_path):
    return tmp_path / "perf.data"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


def script(data, fields, *options):
    return tracelathe("script", "-i", data, "-F", fields, *options)


def frames(data, *options, fields="ip,sym"):
    """The lines, without their addresses."""
    lines = script(data, fields, *options).lines
    return [re.sub(r"^\s*[0-9a-f]+ ", "", line).strip() for line in lines if line.strip()]


def names(data, *options):
    return frames(data, *options, fields="ip,sym,symoff")


def record(data, program, route="plain"):
    state = capture(data.parent, program, route)
    write_stacks(data, state.mappings, [(state.registers, state.stack)])
    return state


def record_leaf(data, program, path=None, **changes):
    mapping = replace(code_mapping(program, BASE, path), **changes)
    return write_addresses(data, [mapping], [BASE + addresses(program)["leaf"] + 1])


def id_path(program):
    digits = build_id(program).hex()
    return f".build-id/{digits[:2]}/{digits[2:]}"


def split_debug(program, stripped, debug, *flags):
    for path in stripped, debug:
        path.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy")("--only-keep-debug", *flags, program, debug)
    tool("objcopy")("--strip-all", f"--add-gnu-debuglink={debug}", program, stripped)


# Names


def test_aliases_and_sizes(tmp_path, data):
    library = compile_program("gcc", "aliases.s", tmp_path / "aliases.so", "-shared", "-nostdlib")
    start = BASE + addresses(library)["local_beats_weak"]
    expected = {
        1: "local_beats_weak+0x1",
        16: "global_beats_local+0x0",
        32: "_fewer_underscores+0x0",
        48: "the_longer+0x0",
        79: "sized+0xf",
        80: "[unknown]",
        143: "unsized+0x2f",
        150: "label+0x6",
        160: "List.map_+_12+0x0",
        176: "f+0x0",
    }
    write_addresses(data, [code_mapping(library, BASE)], [start + at for at in expected])
    assert names(data) == list(expected.values())


@pytest.mark.parametrize(
    ("compiler", "source", "flags"),
    [
        ("gcc", "calls.c", "-O2"),
        ("gcc", "calls.c", "-O2 -s -rdynamic"),
        ("gcc", "calls.c", "-O2 -no-pie"),
        ("gcc", "calls.c", "-O2 -static"),
        ("gcc", "calls.c", "-O2 -fcf-protection -Wl,-z,ibtplt,-z,now"),
        ("g++", "shapes.cc", "-O0"),
        ("g++", "shapes.cc", "-O2 -static-libstdc++"),
    ],
)
def test_names_all_over_a_program_are_perfs(perf, tmp_path, data, compiler, source, flags):
    program = compile_program(compiler, source, tmp_path / "program", *flags.split())
    mapping = code_mapping(program, 0 if flags.endswith(("-no-pie", "-static")) else BASE)
    size = int(re.findall(r"(\w+) R E", tool("readelf")("-lW", program).out)[0], 16)
    write_addresses(data, [mapping], range(mapping.start, mapping.start + size, 7))
    assert script(data, "ip,sym,symoff,dso").lines == perf("-i", data, "-Fip,sym,symoff,dso").lines


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,ibtplt"])
def test_stubs_are_named_as_objdump_does(tmp_path, data, flags):
    program = compile_program("g++", "shapes.cc", tmp_path / "shapes", flags)
    stubs = re.findall(r"^(\w+) <(.*@plt)>:", tool("objdump")("-dC", program).out, re.MULTILINE)
    write_addresses(data, [code_mapping(program, BASE)], [BASE + int(at, 16) for at, _ in stubs])
    assert frames(data) == [name for _, name in stubs]
    assert "__cxa_finalize@plt" in frames(data)


def test_no_demangle(tmp_path, data):
    program = compile_program("g++", "shapes.cc", tmp_path / "shapes")
    mangled = "_ZNK6shapes3BoxIlEltERKS1_"
    write_addresses(data, [code_mapping(program, BASE)], [BASE + addresses(program)[mangled]])
    assert frames(data) == tool("c++filt")(mangled).lines
    assert frames(data, "--no-demangle") == [mangled]


def test_a_name_that_would_fill_memory_stays_mangled(calls, tmp_path, data):
    # Each parameter is a pair of the one before.
    doubling = "_Z1f1PIiiE" + "".join(f"S_IS{d}_S{d}_E" for d in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
    assert tool("c++filt")(doubling[:20]).lines == ["f(P<int, int>, P<P<int, int>, P<int, int> >)"]
    tool("objcopy")(f"--redefine-sym=leaf={doubling}", calls, tmp_path / "renamed")
    assert frames(record_leaf(data, calls, str(tmp_path / "renamed"))) == [doubling]


def test_mini_debug_information(calls, tmp_path, data):
    split_debug(calls, tmp_path / "stripped", tmp_path / "mini")
    (tmp_path / "mini.xz").write_bytes(lzma.compress((tmp_path / "mini").read_bytes()))
    (tmp_path / "mini").unlink()
    record_leaf(data, calls, str(tmp_path / "stripped"))
    assert names(data) == ["[unknown]"]
    tool("objcopy")("--add-section", ".gnu_debugdata=mini.xz", "stripped", cwd=tmp_path)
    assert names(data) == ["leaf+0x1"]


def test_jit_map(data, root):
    (root / "tmp").mkdir()
    (root / f"tmp/perf-{PID}.map").write_text(
        "10000 20 replaced\nnonsense\n0x10040 0x10 LazyCompile:*two words\n10000 10 newer"
    )
    write_addresses(data, [Mapping(0x10000, 0x11000, 0, "//anon")], [0x10004, 0x10030, 0x1004F])
    assert names(data, "--symfs", root) == ["newer+0x4", "[unknown]", "LazyCompile:*two words+0xf"]


@pytest.mark.native
def test_vdso_of_the_same_kernel(tmp_path, data):
    start, end = re.findall(r"(\w+)-(\w+) .*\[vdso\]", Path("/proc/self/maps").read_text())[0]
    with Path("/proc/self/mem").open("rb", buffering=0) as memory:
        memory.seek(int(start, 16))
        (image := tmp_path / "vdso").write_bytes(memory.read(int(end, 16) - int(start, 16)))
    mapping = code_mapping(image, BASE, "[vdso]")
    if not mapping.build_id:
        pytest.skip("this kernel's vDSO has no build id")
    at = next(at for name, at in addresses(image).items() if name.startswith("__vdso_time"))
    assert names(write_addresses(data, [mapping], [BASE + at])) == ["__vdso_time+0x0"]
    other = replace(mapping, build_id=bytes(range(20)))
    assert names(write_addresses(data, [other], [BASE + at])) == ["[unknown]"]


# Finding files


@pytest.mark.parametrize(
    "place",
    [
        "opt/calls.debug",
        "opt/.debug/calls.debug",
        "usr/lib/debug/opt/calls.debug",
        "usr/lib/debug/opt/calls",
        "usr/lib/debug/{id}.debug",
        ".debug/{id}/debug",
    ],
)
def test_separate_debug_file(calls, data, root, place):
    split_debug(calls, root / "opt/calls", root / place.format(id=id_path(calls)))
    assert names(record_leaf(data, calls, "/opt/calls"), "--symfs", root) == ["leaf+0x1"]


def test_debug_file_without_its_program(calls, tmp_path, data, root):
    split_debug(calls, tmp_path / "elsewhere", root / f"usr/lib/debug/{id_path(calls)}.debug")
    assert names(record_leaf(data, calls, "/opt/calls"), "--symfs", root) == ["leaf+0x1"]


def test_debug_link_without_build_ids_needs_its_checksum(tmp_path, data):
    program = compile_program("gcc", "calls.c", tmp_path / "full", "-Wl,--build-id=none")
    split_debug(program, tmp_path / "calls", debug := tmp_path / "calls.debug")
    record_leaf(data, program, str(tmp_path / "calls"))
    assert names(data) == ["leaf+0x1"]
    debug.write_bytes(debug.read_bytes() + b"\0")
    assert names(data) == ["[unknown]"]


@pytest.mark.parametrize("entry", ["{id}/elf", "{id}"])
def test_build_id_cache(calls, tmp_path, data, entry):
    copy_into(tmp_path / "cache", calls, entry.format(id=id_path(calls)))
    assert names(record_leaf(data, calls, "/gone/calls")) == ["leaf+0x1"]


def test_other_builds_and_missing_files_give_one_notice(calls, data):
    other = replace(code_mapping(calls, BASE), build_id=bytes(range(20)))
    gone, unused = (Mapping(at, at + 4096, 0, f"/gone/{at:x}") for at in (0x10000, 0x20000))
    write_addresses(data, [other, gone, unused], [BASE + addresses(calls)["leaf"], 0x10000] * 2)
    assert names(data) == ["[unknown]"] * 4
    (notice,) = script(data, "ip,sym").err.splitlines()
    assert notice.endswith(f"not found: /gone/10000; not the build that was recorded: {calls}")


def test_fifos_devices_and_folders_are_not_read(tmp_path, data):
    os.mkfifo(tmp_path / "fifo")
    paths = [str(tmp_path / "fifo"), "/dev/null", str(tmp_path)]
    mappings = [Mapping(i << 16, i + 1 << 16, 0, path) for i, path in enumerate(paths, 1)]
    write_addresses(data, mappings, [mapping.start for mapping in mappings])
    assert names(data) == ["[unknown]"] * 3


def test_more_binaries_than_descriptors(calls, tmp_path, data):
    mapping, leaf = code_mapping(calls, BASE), BASE + addresses(calls)["leaf"]
    shifts = range(0, 100 << 20, 1 << 20)
    copies = [
        Mapping(mapping.start + by, mapping.end + by, mapping.offset, str(tmp_path / str(by)))
        for by in shifts
    ]
    for copy in copies:
        Path(copy.path).symlink_to(calls)
    write_addresses(data, copies, [leaf + by for by in shifts])

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    out = tracelathe("script", "-i", data, "-F", "ip,sym,srcline", preexec_fn=limit).out
    assert out.count(" leaf\n  calls.c:") == 100


@pytest.mark.parametrize("option", ["--symfs", "--kallsyms", "--vmlinux"])
def test_a_named_file_must_exist(calls, tmp_path, data, option):
    result = tracelathe.run("script", "-i", record_leaf(data, calls), option, tmp_path / "gone")
    assert (result.status, result.out) == (1, "")
    assert f"cannot read {tmp_path}/gone" in result.err


def test_debuginfod_only_when_asked(calls, tmp_path, data, monkeypatch):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(calls.stat().st_size))
            self.end_headers()
            self.wfile.write(calls.read_bytes())

    record_leaf(data, calls, "/gone/calls")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "*")
        unasked = names(data), list(requests)
        asked = tracelathe.run("script", "-i", data, "-F", "ip,sym", "--debuginfod")
        server.shutdown()
    assert unasked == (["[unknown]"], [])
    if "libdebuginfod" in asked.err:
        pytest.skip("needs libdebuginfod")
    assert asked.out.split()[1:] == ["leaf"]
    assert f"/buildid/{build_id(calls).hex()}/executable" in requests


# The kernel

KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{KERNEL:x} T _text
{KERNEL:x} T startup_64
{KERNEL + 0x100:x} t local
{KERNEL + 0x180:x} r constant
{KERNEL + 0x200:x} T _etext
{MODULE:x} t first\t[snd_pcm]
{MODULE + 0x40:x} t second\t[snd_pcm]
{MODULE + 0x10000:x} t foreign\t[other]
"""


def kernel_mapping(shift=0, identity=b""):
    start = KERNEL + shift
    return Mapping(start, start + 0x10000, start, "[kernel.kallsyms]_text", identity)


def module_mapping(name, start=MODULE, identity=b""):
    return Mapping(start, start + 0x2000, 0, f"/lib/modules/{RELEASE}/{name}", identity)


@pytest.fixture
def kallsyms(tmp_path):
    (tmp_path / "kallsyms").write_text(KALLSYMS)
    return tmp_path / "kallsyms"


@pytest.mark.parametrize("shift", [0, 0x1E00000])
def test_kallsyms_follows_the_kernel(data, kallsyms, shift):
    write_addresses(data, [kernel_mapping(shift)], [KERNEL + shift + at for at in (1, 0x190)])
    assert names(data, "--kallsyms", kallsyms) == ["startup_64+0x1", "local+0x90"]


def test_modules_in_kallsyms(data, kallsyms):
    modules = [module_mapping("snd-pcm.ko.xz"), module_mapping("ext4.ko", MODULE + 0x10000)]
    samples = [MODULE + 4, MODULE + 0x50, MODULE + 0x10004]
    write_addresses(data, [kernel_mapping(), *modules], samples)
    assert names(data, "--kallsyms", kallsyms) == ["first+0x4", "second+0x10", "[unknown]"]
    write_addresses(data, [kernel_mapping(0x200000), *modules], samples)
    assert names(data, "--kallsyms", kallsyms) == ["[unknown]"] * 3


def test_kallsyms_in_the_cache(tmp_path, data, kallsyms):
    identity = bytes(range(20))
    copy_into(tmp_path / "cache", kallsyms, f"[kernel.kallsyms]/{identity.hex()}/kallsyms")
    mappings = [kernel_mapping(0, identity), module_mapping("snd-pcm.ko")]
    assert frames(write_addresses(data, mappings, [MODULE, KERNEL + 0x100])) == ["first", "local"]


@pytest.mark.parametrize("identity", [b"", bytes(range(20))], ids=["no id", "another id"])
def test_the_running_kernel_names_no_other(data, identity):
    write_addresses(data, [kernel_mapping(0, identity)], [KERNEL + 0x1000])
    assert names(data) == ["[unknown]"]
    assert "not found: [kernel.kallsyms]" in script(data, "ip,sym").err


def test_vmlinux(tmp_path, data, root):
    flags = f"-O2 -g -mcmodel=kernel -fno-pie -static -nostdlib -Wl,-Ttext={KERNEL:#x},-e,leaf"
    flags += ",--defsym=_text=ADDR(.text),--unresolved-symbols=ignore-all"
    vmlinux = compile_program("gcc", "calls.c", tmp_path / "vmlinux", *flags.split())
    shift = 0x400000
    leaf = [addresses(vmlinux)["leaf"] + shift]
    write_addresses(data, [kernel_mapping(shift, build_id(vmlinux))], leaf)
    name, line = frames(data, "--vmlinux", vmlinux, fields="ip,sym,srcline")
    assert name == "leaf"
    assert tool("addr2line")("-se", vmlinux, hex(leaf[0] - shift)).lines == [line]
    copy_into(root, vmlinux, f"usr/lib/debug/boot/vmlinux-{RELEASE}")
    assert frames(data, "--symfs", root) == ["leaf"]
    write_addresses(data, [kernel_mapping(shift, bytes(range(20)))], leaf)
    assert frames(data, "--vmlinux", vmlinux) == ["[unknown]"]


@pytest.mark.parametrize("packer", ["", "gzip", "xz", "zstd"])
def test_module_file(tmp_path, data, root, packer):
    module = compile_program("gcc", "calls.c", tmp_path / "m.ko", "-O2", "-r", "-Wl,--build-id")
    mapping = module_mapping("m.ko" + {"": "", "gzip": ".gz", "xz": ".xz", "zstd": ".zst"}[packer])
    text = int(re.findall(r" \.text +(?:\w+ +){3}(\w+)", tool("readelf")("-SW", module).out)[0], 16)
    # main is in .text.startup, which the kernel puts after .text.
    samples = [MODULE + addresses(module)["leaf"] + 2, MODULE + (text + 15 & -16) + 3]
    write_addresses(data, [kernel_mapping(), replace(mapping, build_id=build_id(module))], samples)
    copy = copy_into(root, module, mapping.path)
    if packer:
        with copy.open("wb") as out:
            tool(packer)("-c", module, stdout=out)
    assert names(data, "--symfs", root) == ["leaf+0x2", "main+0x3"]


# Unwinding, inlined frames and source lines


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-O2"),
        ("gcc", "-O0 -no-pie"),
        ("gcc", "-O2 -gdwarf-4"),
        ("gcc", "-O2 -gz"),
        ("gcc", "-O2 -Wl,--compress-debug-sections=zstd"),
        ("gcc", "-O2 -fno-asynchronous-unwind-tables"),
        ("gcc", "-O2 -ffunction-sections -Wl,--gc-sections"),
        ("clang", "-O2"),
    ],
)
def test_stack_with_lines(tmp_path, data, compiler, flags):
    if "zstd" in flags and "zstd" not in tool("ld")("--help").out:
        pytest.skip("needs a linker that compresses with zstd")
    record(data, compile_program(compiler, "calls.c", tmp_path / "calls", "-g", *flags.split()))
    expected = []
    for name in "innermost", "inner", "leaf", "realigned", "main":
        mark = " (inlined)" if name.startswith("inner") else ""
        expected += [name, line_of("calls.c", f"in {name}") + mark]
    assert frames(data, fields="ip,sym,srcline")[:10] == expected
    assert frames(data)[-1] == "_start"
    assert frames(data, "--no-inline")[:3] == ["leaf", "realigned", "main"]


@pytest.mark.parametrize(
    ("route", "caller"), [("library", "compare"), ("signal", "handler"), ("undescribed",) * 2]
)
def test_unusual_frames(calls, data, route, caller):
    record(data, calls, route)
    stack = frames(data)
    assert stack[:4] == [*INNERMOST, caller]
    assert "main" in stack
    assert stack[-1] == "_start"


def test_stack_from_inside_a_stub(calls, data):
    state = record(data, calls)
    callers = frames(data)[3:]
    stub = re.findall(r"(\w+) <qsort@plt>:", tool("objdump")("-d", calls).out)[0]
    stub = int(stub, 16) + min(m.start for m in state.mappings if m.path == str(calls))
    # Like `leaf`, a stub starts with the return address on top. It pushes a word before byte 11.
    before, after = list(state.registers), list(state.registers)
    before[8], after[8], after[7] = stub, stub + 11, after[7] - 8
    write_stacks(data, state.mappings, [(before, state.stack), (after, bytes(8) + state.stack)])
    assert frames(data) == ["qsort@plt", *callers] * 2


def test_a_short_stack_gives_the_first_frames(calls, data):
    state = record(data, calls)
    write_stacks(data, state.mappings, [(state.registers, state.stack[:64])])
    assert frames(data) == [*INNERMOST, "realigned"]


@pytest.mark.parametrize("fields", ["ip,sym,symoff,dso", "ip,sym,dso,srcline", "ip"])
@pytest.mark.parametrize("route", ["plain", "library", "signal", "undescribed"])
def test_stacks_are_perfs(perf, calls, data, root, route, fields):
    for mapping in record(data, calls, route).mappings:
        copy_into(root, mapping.path)
    ours = script(data, fields, "--symfs", root).lines
    assert ours == perf("-i", data, "-F", fields, "--symfs", root).lines
    assert len(ours) > 6


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cplusplus(tmp_path, data, compiler):
    record(data, compile_program(compiler, "shapes.cc", tmp_path / "shapes", "-O2", "-g"))
    stack = frames(data)
    assert stack[:2] == [
        "shapes::Box<long>::area(int) const (inlined)",
        "shapes::Box<long>::operator<(shapes::Box<long> const&) const",
    ]
    assert any(frame.startswith("void std::sort<") for frame in stack)
    assert "main" in stack


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)], ids=["default", "v0"])
def test_rust(tmp_path, data, flags):
    record(data, compile_program("rustc", "orbit.rs", tmp_path / "orbit", "-O", "-g", *flags))
    stack = frames(data)
    assert re.fullmatch(r"<?orbit::Planet<\w+>>?::spin \(inlined\)", stack[0])
    assert stack[1] in ("orbit::main::{{closure}}", "orbit::main::{closure#0}")
    assert stack[2:4] == ["orbit::travel", "orbit::main"]
    assert stack[-1] == "_start"


@pytest.mark.parametrize("link", ["/usr/lib/debug/.dwz/common", "common"])
def test_dwz(calls, tmp_path, data, root, link):
    program, twin = copy_into(tmp_path, calls, "calls"), copy_into(tmp_path, calls, "twin")
    tool("dwz")("-m", tmp_path / "common", "-M", link, program, twin)
    for mapping in record(data, program).mappings:
        copy_into(root, mapping.path)
    assert frames(data, "--symfs", root)[:3] != INNERMOST
    copy_into(root, tmp_path / "common", str(tmp_path / link))
    assert frames(data, "--symfs", root)[:3] == INNERMOST


def test_arm64(tmp_path, data):
    flags = ("-shared", "-nostdlib", "-march=armv8.3-a")
    program = compile_program("aarch64-linux-gnu-gcc", "arm64.s", tmp_path / "arm64", *flags)
    at = {name: BASE + address for name, address in addresses(program).items()}
    top, signature = 0xFFFF00000000, 0x2B << 48
    words = [0] * 32
    words[3] = at["after_signed"] | signature  # `signed` has 6 words, `framed` 8 below its record
    words[14:16] = top + 18 * 8, at["after_framed"]
    words[18:20] = 0, at["after_undescribed"]
    registers = [0] * 29 + [top + 14 * 8, at["after_leaf"], top, at["in_leaf"]]
    state = (registers, struct.pack("<32Q", *words))
    write_stacks(data, [code_mapping(program, BASE)], [state], "aarch64")
    assert names(data)[1:] == ["signed+0xf", "framed+0xf", "undescribed+0xb", "start+0x3"]


def test_same_text_at_any_thread_count(tmp_path, data):
    program = compile_program("g++", "shapes.cc", tmp_path / "shapes", "-O2", "-g")
    state = capture(tmp_path, program)
    places = [at for m in state.mappings for at in range(m.start, m.end, (m.end - m.start) // 300)]
    random.Random(1).shuffle(places)
    states = [
        ((*state.registers[:8], at, *state.registers[9:]), state.stack[:512]) for at in places
    ]
    write_stacks(data, state.mappings, states)
    one, many = (script(data, "ip,sym,dso,srcline", "--threads", n) for n in (1, 6))
    assert one == many
    assert "(inlined)" in one.out


def test_program_that_shrinks_while_it_is_used(calls, tmp_path, data):
    program = copy_into(tmp_path, calls, "calls")
    places = [BASE + addresses(calls)[name] for name in ("leaf", "main")]
    write_addresses(data, [code_mapping(program, BASE)], [places[0]] * 30000 + [places[1]])
    command = [TRACELATHE, "script", data, "-F", "ip,sym,srcline", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        assert b"leaf" in process.stdout.readline()
        os.truncate(program, 0)  # The full pipe holds the last sample back until now.
        assert re.search(rb" main\n  calls.c:\d+\n$", process.stdout.read()[-100:])
    assert process.returncode == 0


def test_program_without_section_headers_is_unwound(calls, tmp_path, data):
    program = copy_into(tmp_path, calls, "calls")
    record(data, program)
    expected = script(data, "ip", "--no-inline").lines
    raw = bytearray(program.read_bytes())
    raw[0x28:0x30], raw[0x3C:0x40] = bytes(8), bytes(4)  # e_shoff, e_shnum and e_shstrndx
    program.write_bytes(raw)
    assert len(expected) > 4
    assert script(data, "ip", "--no-inline").lines == expected


def test_damaged_programs(calls, tmp_path, data):
    program = copy_into(tmp_path, calls, "calls")
    state = capture(tmp_path, program, "signal")
    mappings = [replace(m, build_id=b"") for m in state.mappings if m.path == str(program)]
    write_stacks(data, mappings, [(state.registers, state.stack)])
    intact, chance, outputs = calls.read_bytes(), random.Random(1), set()
    for attempt in range(200):
        damaged = bytearray(intact)
        for _ in range(chance.choice([10, 100])):
            damaged[chance.randrange(len(damaged))] = chance.choice([0, 255, chance.randrange(256)])
        program.write_bytes(damaged if attempt % 10 else damaged[: chance.randrange(len(damaged))])
        outputs.add(script(data, "ip,sym,srcline").out)
    assert len(outputs) > 5


@pytest.mark.corpus
@pytest.mark.parametrize("fields", ["", "-F+srcline", "-F+dsoff", "--no-inline"])
@pytest.mark.parametrize("name", ["dwarf", "callchain", "plain", "buildid-mmap", "pipe"])
def test_recordings_are_named_as_by_perf(perf, name, fields):
    folder = unpack_shared("corpus") / "recorded"
    options = ("-i", folder / f"{name}.perf", *fields.split())
    options += ("--symfs", folder / "symfs", "--kallsyms", folder / "kallsyms")
    assert tracelathe("script", *options).lines == perf(*options).lines
