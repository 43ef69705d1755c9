/* trace-cmd's printers that are little more than another format: kmem, hrtimer and mac80211. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

static void print_call_site(struct print_context *context, const struct expr *call)
{
	uint64_t address = call_integer(context, call, 0);
	struct kernel_symbol symbol;

	if (!find_symbol(context, address, &symbol))
		return;
	text_char(context->out, '(');
	print_symbol(context, address, true);
	text_string(context->out, ") ");
}

static void print_timer_function(struct print_context *context, const struct expr *call)
{
	uint64_t address = call_integer(context, call, 0);
	struct kernel_symbol symbol;

	if (find_symbol(context, address, &symbol)) {
		text_span(context->out, symbol.name);
		text_char(context->out, '/');
		text_0x(context->out, address - symbol.address);
	} else {
		text_string(context->out, "0x");
		text_hex(context->out, address, 8);
	}
}

static const struct print_helper helpers[] = {
	{ "__print_call_site", 1, .print = print_call_site },
	{ "__print_timer_function", 1, .print = print_timer_function },
	{ 0 },
};

#define ALLOCATOR(name)                                                                        \
	{                                                                                      \
		"kmem", name, DIALECTS_TRACE_CMD, "\"%s\", __print_call_site(REC->call_site)", \
			SPECIAL_PLUGIN | SPECIAL_PREFIX                                        \
	}

static const struct special_format formats[] = {
	ALLOCATOR("kfree"),
	ALLOCATOR("kmalloc"),
	ALLOCATOR("kmalloc_node"),
	ALLOCATOR("kmem_cache_alloc"),
	ALLOCATOR("kmem_cache_alloc_node"),
	ALLOCATOR("kmem_cache_free"),
	{ "timer", "hrtimer_expire_entry", DIALECTS_TRACE_CMD,
	  "\"hrtimer=0x%llx now=%llu function=%s\", REC->hrtimer, REC->now, "
	  "__print_timer_function(REC->function)",
	  SPECIAL_PLUGIN },
	{ "timer", "hrtimer_start", DIALECTS_TRACE_CMD,
	  "\"hrtimer=0x%llx function=%s expires=%llu softexpires=%llu\", REC->hrtimer, "
	  "__print_timer_function(REC->function), REC->expires, REC->softexpires",
	  SPECIAL_PLUGIN },
	{ "mac80211", "drv_bss_info_changed", DIALECTS_TRACE_CMD,
	  "\"%s vif:%s(%d)\\n%65sassoc:%d aid:%d cts:%d shortpre:%d shortslot:%d dtimper:%d \\n"
	  "%65sbcnint:%d assoc_cap:%#x basic_rates:%#x enable_beacon:%d\\n"
	  "%65sht_operation_mode:%d\", REC->wiphy_name, REC->vif_name, REC->vif_type, "
	  "\"\", REC->assoc, REC->aid, REC->cts, REC->shortpre, REC->shortslot, REC->dtimper, "
	  "\"\", REC->bcnint, REC->assoc_cap, REC->basic_rates, REC->enable_beacon, "
	  "\"\", REC->ht_operation_mode",
	  SPECIAL_PLUGIN },
	{ 0 },
};

const struct printer_family short_printers = { helpers, formats };
