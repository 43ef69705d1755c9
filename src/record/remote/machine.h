/* What a host can tell about one of its virtual machines, from /proc and KVM's debugfs. */
#pragma once

#include "record/remote/offsets.h"
#include "record/tracing.h"

struct machine_cpu {
	uint64_t id;
	int32_t tid;        /* -1 if it is not known */
	const char *folder; /* in debugfs, if that shows its TSC; else NULL */
};

/* Starts zeroed. */
struct machine {
	uint32_t cid;
	int pid;                         /* 0 if it was not found */
	VECTOR(struct machine_cpu) cpus; /* in the guest's order */
	struct arena arena;
};

/* By `name` unless that is NULL, and else by machine->cid. It is no error to find none. */
struct tl_error *machine_find(struct machine *machine, const char *name);
bool machine_shows_tsc(const struct machine *machine);
struct tl_error *machine_tsc(const struct machine *machine, size_t cpu,
			     struct tsc_relation *relation);
void machine_free(struct machine *machine);

/* What QEMU's arguments, each ended by a NUL, say. The CID is 0 and the name empty if they do not.
 */
void qemu_identity(struct span arguments, uint32_t *cid, struct span *name);
