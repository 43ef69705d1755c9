"""The printers of libtraceevent's plugins, and of the tracers whose formats are not their text."""

import pytest

from tests.support.abi import ALL_ABIS
from tests.support.demo import bodies
from tests.support.events import EventFormat
from tests.support.kernel_events import FTRACE_FORMATS
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace


def event_format(name, fields, print_fmt='"own"'):
    return EventFormat(*name.split(":"), fields.split(", "), print_fmt)


KVM_EXIT = event_format(
    "kvm:kvm_exit",
    "unsigned int exit_reason, unsigned long guest_rip, u32 isa, u64 info1, u64 info2",
    '"reason %s", __print_symbolic(REC->exit_reason, { 2000, "LATER" })',
)
KVM_ENTRY = event_format("kvm:kvm_entry", "unsigned int vcpu_id, unsigned long rip")
EMULATE = event_format(
    "kvm:kvm_emulate_insn", "u64 rip, u32 csbase, u8 len, u8 insn[15], u8 flags, u8 failed"
)
NESTED_FIELDS = (
    "u32 exit_code, u64 exit_info1, u64 exit_info2, u32 exit_int_info, u32 exit_int_info_err, "
    "u32 isa"
)
NESTED = event_format("kvm:kvm_nested_vmexit", "u64 rip, " + NESTED_FIELDS)
INJECT = event_format("kvm:kvm_nested_vmexit_inject", NESTED_FIELDS)
PAGE_FIELDS = "u8 mmu_valid_gen, u64 gfn, u32 role, u32 root_count, bool unsync, bool created"
PAGES = [
    event_format(f"kvmmmu:kvm_mmu_{verb}_page", PAGE_FIELDS)
    for verb in ("get", "sync", "unsync", "zap", "prepare_zap")
]
FUTEX = event_format(
    "syscalls:sys_enter_futex",
    "u64 uaddr, u64 op, u64 val, u64 utime, u64 uaddr2, u64 val3",
    '"uaddr: 0x%08lx, op: 0x%08lx, val: 0x%08lx, utime: 0x%08lx, uaddr2: 0x%08lx, val3: 0x%08lx", '
    "REC->uaddr, REC->op, REC->val, REC->utime, REC->uaddr2, REC->val3",
)
TLB = event_format(
    "tlb:tlb_flush",
    "int reason, unsigned long pages",
    '"reason:%s", __print_symbolic(REC->reason, { 4, "remote ipi send" })',
)
SCSI = event_format(
    "scsi:scsi_dispatch_cmd_start",
    "unsigned int cmd_len, __data_loc unsigned char[] cmnd",
    '"%s", scsi_trace_parse_cdb(p, __get_dynamic_array(cmnd), REC->cmd_len)',
)
XEN = event_format("xen:xen_mc_entry", "u32 op", '"op %u%s", REC->op, xen_hypercall_name(REC->op)')
BSS = event_format(
    "mac80211:drv_bss_info_changed",
    "char wiphy_name[32], u32 vif_type, __data_loc char[] vif_name, bool assoc, u16 aid, "
    "bool cts, bool shortpre, bool shortslot, bool enable_beacon, u8 dtimper, u16 bcnint, "
    "u16 assoc_cap, u32 basic_rates, u16 ht_operation_mode",
)
FRAME = event_format(
    "cfg80211:cfg80211_tx_mlme_mgmt",
    "__data_loc u8[] frame",
    '"ftype:0x%.2x", __le16_to_cpup((__le16 *)__get_dynamic_array(frame))',
)
COMMIT = event_format("jbd2:jbd2_start_commit", "dev_t dev", '"dev %s", jbd2_dev_to_name(REC->dev)')
STATS = event_format("jbd2:jbd2_run_stats", "unsigned long n", '"%u", jiffies_to_msecs(REC->n)')


def command(block):
    return SCSI(cmd_len=len(block), cmnd=bytes(block))


def scsi_commands():
    for opcode in range(256):
        for action in (9, 10, 11, 13, 16, 18, 0x28):
            yield command([opcode, action, *range(2, 8), 0, action, 0x48, *range(11, 32)])


EXIT_REASONS = [*range(0x90), 0x400, 0x401, 0x402, 0x403, 2**32 - 1]
LIKE_TRACE_CMD = {
    "exits": [
        KVM_EXIT(exit_reason=reason, isa=isa, guest_rip=0xFFF0, info1=26, info2=43)
        for isa in range(3)
        for reason in EXIT_REASONS
    ],
    "kvm": [
        KVM_ENTRY(vcpu_id=3, rip=0xFFF0),
        EMULATE(rip=0xFFF0, csbase=0xF000, len=2, insn=b"\x0f\x01\x02"),
        EMULATE(len=1, insn=b"\x90", failed=1),
        NESTED(rip=26, exit_code=0x72, exit_info1=10, exit_info2=11, exit_int_info=12, isa=2),
        INJECT(exit_code=12, exit_int_info_err=13, isa=1),
    ],
    "pages": [
        page(gfn=0xABC, role=1 << bit, root_count=bit, unsync=bit & 1, created=bit >> 1 & 1)
        for page in PAGES
        for bit in range(32)
    ],
    "futex": [
        FUTEX(uaddr=0x7F00_0000_1000, op=op | flags, val=17, utime=18, uaddr2=19, val3=20)
        for op in range(15)
        for flags in (0, 128, 256, 384)
    ],
    "tlb": [TLB(reason=reason, pages=reason - 1) for reason in (0, 1, 2, 3, 9)],
    "scsi": list(scsi_commands()),
    "xen": [XEN(op=op) for op in (*range(35), *range(43, 60))],
    "wireless": [
        BSS(wiphy_name="phy0", vif_name="wlan0", vif_type=2, aid=5, bcnint=100, basic_rates=21),
        FRAME(frame=b"\xb0\x01\x02"),
    ],
    "unbound socket": [event_format("demo:bind", "u8 at[28]", '"[%pISpc]", REC->at')()],
    "enum names": [
        event_format(
            "timer:hrtimer_init",
            "int mode",
            '"%s %s", REC->mode == HRTIMER_MODE_ABS ? "ABS" : "REL", '
            '__print_symbolic(REC->mode, { HRTIMER_MODE_REL, "REL" })',
        )(mode=1)
    ],
    "jbd2": [COMMIT(dev=254 << 20 | 3)],
}


@pytest.mark.parametrize("family", LIKE_TRACE_CMD)
def test_plugin_prints_as_trace_cmd_does(trace_cmd, dat, family):
    trace = Trace()
    for index, event in enumerate(LIKE_TRACE_CMD[family]):
        trace.cpu(0).add(SECOND + index, event)
    trace.write(dat)
    assert tracelathe("report", dat).lines == trace_cmd("report", dat).lines


def test_bare_fields_look_as_trace_cmds_do(trace_cmd, dat):
    event = event_format(
        "demo:bare",
        "void * known, void * unknown, void * plain, int last, int after",
        '"%pS %ps %px 0x%x %x", REC->known, REC->unknown, REC->plain, REC->after, REC->last',
    )
    trace = Trace(symbols={0x1000: "first", 0x2000: "second"})
    trace.cpu(0).add(SECOND, event(known=0x1004, unknown=8, plain=9, last=26, after=27))
    trace.write(dat)
    assert tracelathe("report", "-R", dat).lines == trace_cmd("report", "-R", dat).lines


@pytest.mark.parametrize("flags", [("-N",), ("--style", "ftrace")])
def test_functions_are_no_plugins(dat, flags):
    events = [command([0x0A, 0, 0, 1, 2, 0]), XEN(op=1), FRAME(frame=b"\xb0\0")]
    assert bodies(dat, events, *flags) == ["lba=1 txlen=2", "op 1(mmu_update)", "ftype:0xb0"]


def test_names_that_trace_cmd_lacks_come_from_the_format(dat):
    assert bodies(dat, [KVM_EXIT(exit_reason=2000, isa=1), TLB(reason=4, pages=1)]) == [
        "reason LATER rip 0x0 info 0 0",
        "pages=1 reason=remote ipi send (4)",
    ]


def test_role_bit_that_linux_5_17_turned_around(dat):
    own = '"sp gen %u gfn %llx l%u %u-byte q%u", role.has_4_byte_gpte ? 4 : 8'
    page = event_format("kvmmmu:kvm_mmu_sync_page", PAGE_FIELDS, own)
    events = [page(gfn=26, role=0x3784)]
    assert bodies(dat, events) == ["4 q0 direct wux pae nxe wp root 0 sync"]
    assert bodies(dat, events, "-N") == [
        "sp gen 0 gfn 1a l4 8-byte q0 direct wux nxe ad root 0 sync"
    ]


def test_scsi_numbers_are_those_of_the_standard(dat):
    events = [command([0x08, 0, 0, 1, 0, 0]), command([0x28, 0, 0x80, 0, 0, 0, 0, 0, 8, 0])]
    assert bodies(dat, [*events, command([0x28]), command([])]) == [
        "lba=1 txlen=256",
        f"lba={2**31} txlen=8 protect=0",
        "lba=0 txlen=0 protect=0",
        "-",
    ]


@pytest.mark.parametrize(("hz", "text"), [(100, "50"), (250, "20"), (300, "17"), (0, "n=0x5")])
def test_jiffies_need_the_kernels_hz(dat, hz, text):
    witness = event_format(
        "writeback:writeback_single_inode",
        "unsigned long dirtied_when",
        f'"age=%lu", (jiffies - REC->dirtied_when) / {hz}',
    )
    assert bodies(dat, [STATS(n=5), witness()])[0].strip() == text


def test_format_that_asks_for_its_own_names(dat):
    looping = event_format("demo:loop", "int n", '"[%s]", __own_names()')
    assert bodies(dat, [looping()]) == ["[]"]


def kernel_texts(path):
    """What follows each event's time in the kernel's style."""
    lines = tracelathe("report", "--style", "ftrace", path).lines
    return [line.split(": ", 1)[1] for line in lines if not line.startswith("#")]


WRITE, FLUSH, SYNC, PC, NOTE, META, DISCARD, FUA = (
    1 << bit for bit in (17, 18, 19, 25, 26, 28, 29, 31)
)
CGROUP = 0x100
VDA, SDA = 254 << 20, 8 << 20


def big(*numbers):
    return b"".join(number.to_bytes(8, "big") for number in numbers)


# Device, action, sector, bytes, data, and the text that Linux 6.1 printed for such a record.
REQUESTS = [
    (VDA, 1 | META, 8742, 1024, b"", "254,0    Q  RM 8742 + 2 [dd]"),
    (
        VDA,
        4 | FLUSH | WRITE | FUA | SYNC | META,
        32788,
        1024,
        b"",
        "254,0    G FWFSM 32788 + 2 [dd]",
    ),
    (VDA, 7 | FLUSH, 0, 0, b"", "254,0    D  FN [dd]"),
    (VDA, 8 | FLUSH, 0, 0, b"", "254,0    C  FN 0 [0]"),
    (VDA, 7 | PC, 0, 20, b"", "254,0    D   R 20 [dd]"),
    (VDA, 8 | PC, 0, 20, b"", "254,0    C   R [0]"),
    (VDA, 9, 0, 0, b"", "254,0    P   N [dd]"),
    (VDA, 10, 0, 0, big(4), "254,0    U   N [dd] 4"),
    (SDA, 11, 0, 0, big(1), "  8,0   UT   N [dd] 1"),
    (VDA, 13 | WRITE | SYNC, 17410, 65536, big(17538), "254,0    X  WS 17410 / 17538 [dd]"),
    (SDA, 8 | DISCARD | SYNC, 0, 65536, b"", "  8,0    C  DS 0 + 128 [0]"),
    (SDA, 15 | SYNC, 32, 4096, big(SDA + 1 << 32 | SDA, 0), "  8,0    A  RS 32 + 8 <- (8,1) 0"),
    (SDA, 2 | CGROUP | WRITE | SYNC, 40, 4096, b"", "  8,0   1,0  M  WS 40 + 8 [dd]"),
    (SDA, 2 | CGROUP | NOTE, 0, 0, b"elv switch: bfq", "  8,0   1,0  m   N elv switch: bfq"),
]


def write_requests(dat, requests, abi, recent):
    """As struct blk_io_trace, or as Linux 6.19's blk_io_trace2."""
    trace, pid = Trace(abi=abi, comms={157: "dd"}), abi.u32(157)
    [user_stack] = [known for known in FTRACE_FORMATS if known.name == "user_stack"]
    for index, (device, action, sector, size, data, _) in enumerate(requests):
        data = abi.u64(1) + data if action & CGROUP else data
        record = abi.u16(trace.declare(user_stack) + 1) + bytes(2) + pid + bytes(8)
        record += abi.u64(sector) + abi.u32(size)
        record += pid + abi.u64(action) if recent else abi.u32(action) + pid
        record += abi.u32(device) + abi.u32(16) + bytes(2) + abi.u16(len(data))
        trace.cpu(0).add_payload(SECOND + index, record + bytes(12 * recent) + data)
    return trace.write(dat)


@pytest.mark.parametrize("recent", [False, True], ids=["classic", "recent"])
@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_blk_fields_are_the_same_in_both_layouts(dat, abi, recent):
    write_requests(dat, [(SDA, 10, 40, 512, big(4), ""), REQUESTS[0]], abi, recent)
    [line] = tracelathe("report", "-R", "--filter", f"blktrace: device == {SDA}", dat).lines[1:]
    assert line.endswith(
        f" sector=40 bytes=512 action=10 pid=157 device={SDA} cpu=16 error=0 pdu_len=8 data=0"
    )


def test_blk_request_that_writes_zeroes(dat):
    request = (SDA, 1 | WRITE | 1 << 38, 8, 4096, b"", "  8,0    Q  WZ 8 + 8 [dd]")
    assert kernel_texts(write_requests(dat, [request], ALL_ABIS[0], recent=True)) == [request[-1]]


@pytest.mark.parametrize("recent", [False, True], ids=["classic", "recent"])
@pytest.mark.parametrize("abi", ALL_ABIS, ids=str)
def test_blk_records_print_as_the_kernel_does(dat, abi, recent):
    write_requests(dat, REQUESTS, abi, recent)
    texts = [request[-1] for request in REQUESTS]
    assert kernel_texts(dat) == texts
    lines = tracelathe("report", dat).lines[1:]
    assert [line.partition("blktrace:".ljust(22))[2] for line in lines] == texts


HWLAT = event_format(
    "ftrace:hwlat",
    "u64 duration, u64 outer_duration, u64 nmi_total_ts, s64 tv_sec, long tv_nsec, "
    "u32 nmi_count, u32 seqnum, u32 count",
)
OSNOISE = event_format(
    "ftrace:osnoise",
    "u64 noise, u64 runtime, u64 max_sample, u32 hw_count, u32 nmi_count, u32 irq_count, "
    "u32 softirq_count, u32 thread_count",
)
TIMERLAT = event_format("ftrace:timerlat", "u32 seqnum, int context, u64 timer_latency")
PROBE = event_format("mine:p", "unsigned long __probe_ip", '"(%lx)", REC->__probe_ip')
RETURN = event_format(
    "kprobes:kr",
    "unsigned long __probe_func, unsigned long __probe_ret_ip, u64 ret",
    '"(%lx <- %lx) ret=0x%Lx", REC->__probe_func, REC->__probe_ret_ip, REC->ret',
)
TEXT = 0xFFFF_FFFF_8135_8E90
SYMBOLS = {TEXT: "do_sys_openat2", TEXT + 0x170: "__x64_sys_openat", TEXT + 0x210: "next"}
MODULE = 0xFFFF_FFFF_C000_0000
SYMBOLS |= {MODULE: "outer\t[ext4]", MODULE + 0x40: "inner\t[ext4]", MODULE + 0x80: "last\t[ext4]"}
QUIET = "#0     inner/outer(us):    0/0     ts:0.000000000 count:0"

# The texts are those of Linux 6.1.
AS_THE_KERNEL = [
    (
        HWLAT(
            seqnum=1,
            duration=176,
            outer_duration=382,
            tv_sec=1798897948,
            tv_nsec=780200396,
            count=87,
        ),
        "#1     inner/outer(us):  176/382   ts:1798897948.780200396 count:87",
    ),
    (
        OSNOISE(
            runtime=101670,
            noise=71507,
            max_sample=17697,
            hw_count=21,
            irq_count=25,
            thread_count=48,
        ),
        "101670      71507  29.66755   17697     21      0     25      0     48",
    ),
    (TIMERLAT(seqnum=1, timer_latency=103043), "#1     context    irq timer_latency    103043 ns"),
    (PROBE(__probe_ip=TEXT + 5), "p: (do_sys_openat2+0x5/0x170)"),
    (PROBE(__probe_ip=0x5599_1F97_B3D0), "p: (0x55991f97b3d0)"),
    (
        RETURN(__probe_func=TEXT, __probe_ret_ip=TEXT + 0x1DA, ret=3),
        "kr: (__x64_sys_openat+0x6a/0xa0 <- do_sys_openat2) ret=0x3",
    ),
    # These follow its source.
    (HWLAT(nmi_count=2, nmi_total_ts=9), QUIET + " nmi-total:9 nmi-count:2"),
    (HWLAT(nmi_count=2), QUIET + " nmi-count:2"),
    (
        RETURN(__probe_func=MODULE + 0x40, __probe_ret_ip=MODULE + 5),
        "kr: (outer+0x5/0x40 [ext4] <- inner) ret=0x0",
    ),
    (RETURN(__probe_func=0x401136, __probe_ret_ip=0x401200), "kr: (0x401200 <- 0x401136) ret=0x0"),
]


@pytest.mark.parametrize(("event", "text"), AS_THE_KERNEL)
def test_kernel_style_where_the_format_says_otherwise(dat, event, text):
    trace = Trace(symbols=SYMBOLS)
    trace.cpu(0).add(SECOND, event)
    assert kernel_texts(trace.write(dat)) == [text]
