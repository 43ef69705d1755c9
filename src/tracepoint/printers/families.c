/* The special printers. */
#include "tracepoint/print/helper.h"

/* Each is a `const struct printer_family NAME_printers`, in a file of its own. */
/* clang-format off */
#define EACH_FAMILY(X) \
	X(macro) \
	X(table) \
	X(message) \
	X(function) \
	X(graph) \
	X(scheduler) \
	X(short) \
	X(syscall) \
	X(name) \
	X(kvm) \
	X(futex) \
	X(scsi) \
	X(jiffies) \
	X(blk) \
	X(latency) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct printer_family name##_printers;
#define LIST(name) &name##_printers,

EACH_FAMILY(DECLARE)
const struct printer_family *const printer_families[] = { EACH_FAMILY(LIST) NULL };
