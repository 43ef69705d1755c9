#include "tracepoint/printers/blk.h"

static const char fields[] = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\n"
			     "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\n"
			     "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\n"
			     "\tfield:int common_pid;\toffset:4;\tsize:4;\n"
			     "\tfield:u64 sector;\toffset:16;\tsize:8;\n"
			     "\tfield:int bytes;\toffset:24;\tsize:4;\n"
			     "\tfield:int action;\toffset:28;\tsize:4;\n"
			     "\tfield:int pid;\toffset:32;\tsize:4;\n"
			     "\tfield:int device;\toffset:36;\tsize:4;\n"
			     "\tfield:int cpu;\toffset:40;\tsize:4;\n"
			     "\tfield:short error;\toffset:44;\tsize:2;\n"
			     "\tfield:short pdu_len;\toffset:46;\tsize:2;\n"
			     "\tfield:void data;\toffset:48;\tsize:0;\n";

/* Its id follows that of whichever of these the kernel has. */
static const char *const predecessors[] = { "power", "kmem_free", "user_stack" };

struct tl_error *blk_add_format(struct tracing_data *tracing)
{
	const struct tracepoint *before = NULL;

	for (size_t i = 0; !before && i < ARRAY_SIZE(predecessors); i++)
		before = tracing_find(tracing, "ftrace", predecessors[i]);
	if (!before || before->id == UINT16_MAX)
		return NULL;
	uint32_t id = before->id + 1;

	if (id < tracing->by_id.count && tracing->by_id.items[id])
		return NULL;
	const char *text = arena_printf(
		&tracing->trace->arena,
		"name: blktrace\nID: %u\nformat:\n%s\nprint fmt: \"%%d\", REC->pid\n", id, fields);

	if (!text)
		return error_no_memory();
	TRY(tracing_add_format(tracing, "ftrace", span_of(text), 0));
	tracing->by_id.items[id]->is_built_in = true;
	return NULL;
}
