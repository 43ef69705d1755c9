/* The kernel's and LTTng's names for the same event lead to the same role. */
#include "tracepoint/roles.h"
#include "unit.h"

TEST(both_tracers_agree)
{
	static const struct {
		const char *system, *name, *in_lttng;
		enum role role;
	} events[] = {
		{ "irq", "irq_handler_entry", "irq_handler_entry", ROLE_IRQ_ENTRY },
		{ "irq", "softirq_exit", "irq_softirq_exit", ROLE_SOFTIRQ_EXIT },
		{ "irq", "softirq_raise", "softirq_raise", ROLE_SOFTIRQ_RAISE },
		{ "block", "block_rq_issue", "block_rq_issue", ROLE_BLOCK_ISSUE },
		{ "kmem", "kmalloc_node", "kmem_kmalloc_node", ROLE_ALLOCATE },
		{ "kmem", "kmem_cache_free", "kmem_cache_free", ROLE_FREE },
		{ "block", "block_plug", "block_plug", ROLE_NONE },
	};

	array_each(event, events) {
		assert_int_equal(role_of_tracepoint(event->system, event->name), event->role);
		assert_int_equal(role_of_tracepoint("", event->in_lttng), event->role);
	}
}

TEST(a_name_alone_is_not_enough)
{
	assert_int_equal(role_of_tracepoint("syscalls", "sys_enter_read"), ROLE_SYSCALL_ENTRY);
	assert_int_equal(role_of_tracepoint("kprobes", "sys_enter_read"), ROLE_NONE);
	assert_int_equal(role_of_tracepoint("", "function"), ROLE_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_tracers_agree),
		cmocka_unit_test(a_name_alone_is_not_enough),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
