#include "engine/switches.h"

#include "model/uname.h"
#include "tracepoint/tracing_data.h"

enum state_bit {
	STATE_INTERRUPTIBLE = 0x01,
	STATE_UNINTERRUPTIBLE = 0x02,
	STATE_EXITED = 0x30,
	STATE_OLD_DEAD = 0x40,    /* parked, since Linux 4.14 */
	STATE_OLD_PARKED = 0x200, /* preempted, before Linux 3.9 */
	STATE_OLD_NO_LOAD = 0x400,
	FIRST_PREEMPTED_STATE = 0x100,
};

/* By the letters in the event's own format, or else by the release of the machine. */
static bool is_before(const struct event_class *class, unsigned release, const char *later_flag)
{
	struct span machine = trace_uname(class->trace).release;
	uint64_t major, minor;

	if (class->is_tracepoint && tracepoint_of(class)->print_format.size)
		return !span_contains(tracepoint_of(class)->print_format, later_flag);
	return span_take_u64(&machine, 10, &major) && span_skip(&machine, ".") &&
	       span_take_u64(&machine, 10, &minor) && KERNEL_RELEASE(major, minor) < release;
}

bool switch_has_old_states(const struct event_class *class)
{
	return is_before(class, KERNEL_RELEASE(4, 14), "\"I\"");
}

enum switch_reason switch_reason(const struct event *event)
{
	uint64_t state = event_part(event, PART_STATE);

	if (state & STATE_EXITED ||
	    (state == STATE_OLD_DEAD && switch_has_old_states(event->class)))
		return LEFT_DEAD;
	if (state & STATE_UNINTERRUPTIBLE)
		return state & STATE_OLD_NO_LOAD ? LEFT_ASLEEP : LEFT_BLOCKED;
	if (state == STATE_OLD_PARKED && !is_before(event->class, KERNEL_RELEASE(3, 9), "\"P\""))
		return LEFT_ASLEEP;
	/* The mark of preemption is the bit above all states, which has moved as they grew. */
	return !state || (state >= FIRST_PREEMPTED_STATE && is_power_of_two(state)) ?
		       LEFT_RUNNABLE :
		       LEFT_ASLEEP;
}
