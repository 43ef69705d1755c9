#include "tracepoint/printers/families.h"

const struct printer_family *const printer_families[] = {
	&macro_printers,   &table_printers,     &message_printers, &function_printers,
	&graph_printers,   &scheduler_printers, &short_printers,   &syscall_printers,
	&name_printers,    &kvm_printers,       &futex_printers,   &scsi_printers,
	&jiffies_printers, &blk_printers,       &latency_printers, NULL,
};
