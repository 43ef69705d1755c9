"""The printers of libtraceevent's plugins, and of the tracers whose formats are not their text."""

import pytest

from tests.support.demo import bodies
from tests.support.events import EventFormat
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
    "jbd2": [COMMIT(dev=254 << 20 | 3)],
}


@pytest.mark.parametrize("family", LIKE_TRACE_CMD)
def test_plugin_prints_as_trace_cmd_does(trace_cmd, dat, family):
    trace = Trace()
    for index, event in enumerate(LIKE_TRACE_CMD[family]):
        trace.cpu(0).add(SECOND + index, event)
    trace.write(dat)
    assert tracelathe("report", dat).lines == trace_cmd("report", dat).lines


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
