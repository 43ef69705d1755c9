/* The special printers. Each file here defines one family; families.c lists them. */
#pragma once

#include "tracepoint/print/helper.h"

extern const struct printer_family macro_printers;
extern const struct printer_family table_printers;
extern const struct printer_family message_printers;
extern const struct printer_family function_printers;
extern const struct printer_family graph_printers;
extern const struct printer_family scheduler_printers;
extern const struct printer_family short_printers;
extern const struct printer_family syscall_printers;
extern const struct printer_family latency_printers;
extern const struct printer_family blk_printers;
extern const struct printer_family jiffies_printers;
extern const struct printer_family scsi_printers;
extern const struct printer_family futex_printers;
extern const struct printer_family kvm_printers;
extern const struct printer_family name_printers;
