#include "record/listing.h"

#include "base/compress.h"
#include "base/pattern.h"
#include "record/events.h"
#include "record/metadata.h"

struct lister {
	const struct listing *wanted;
	struct tracing_dir top;
	struct text *out;
	struct arena arena;
	string_vector names;
	struct pattern patterns[2];
	size_t pattern_count;
};

static void forget(struct lister *lister)
{
	while (lister->pattern_count)
		pattern_free(&lister->patterns[--lister->pattern_count]);
	vector_free(&lister->names);
	arena_free(&lister->arena);
}

static struct tl_error *add_pattern(struct lister *lister, struct span source)
{
	TRY(pattern_compile(&lister->patterns[lister->pattern_count],
			    source.size ? source : SPAN("."), PATTERN_ANYWHERE));
	lister->pattern_count++;
	return NULL;
}

static struct tl_error *print_format(struct lister *lister, const struct kernel_event *event)
{
	char path[PATH_MAX];

	text_printf(lister->out, "system: %s\n", event->system);
	size_t mark = lister->out->size;

	TRY(tracing_read(&lister->top, kernel_event_file(event, "format", path), lister->out));
	struct span rest = text_since(lister->out, mark);

	if (!lister->wanted->print_formats && span_seek(&rest, "\nprint fmt:"))
		text_truncate(lister->out, lister->out->size - rest.size - strlen("print fmt:"));
	return NULL;
}

static struct tl_error *print_event(struct lister *lister, const struct kernel_event *event)
{
	const struct listing *wanted = lister->wanted;
	char path[PATH_MAX];

	if (wanted->formats)
		TRY(print_format(lister, event));
	else
		text_printf(lister->out, "%s:%s\n", event->system, event->name);
	if (wanted->filters)
		TRY(tracing_read(&lister->top, kernel_event_file(event, "filter", path),
				 lister->out));
	if (wanted->triggers)
		TRY(tracing_read(&lister->top, kernel_event_file(event, "trigger", path),
				 lister->out));
	text_string(lister->out, wanted->filters || wanted->triggers ? "\n" : "");
	return NULL;
}

/* One pattern may match the system or the name. Of two, each must match its own. */
static struct tl_error *list_events(struct lister *lister)
{
	const char *source = lister->wanted->event_pattern ? lister->wanted->event_pattern : "";
	struct span rest = span_of(source);

	TRY(add_pattern(lister, span_split(&rest, ':')));
	if (strchr(source, ':'))
		TRY(add_pattern(lister, rest));
	TRY(tracing_lines(&lister->top, "available_events", &lister->arena, &lister->names));
	vector_each(line, &lister->names) {
		struct span name = span_of(*line), system = span_split(&name, ':');
		bool system_fits = pattern_matches(&lister->patterns[0], system);
		bool name_fits =
			pattern_matches(&lister->patterns[lister->pattern_count - 1], name);

		if (lister->pattern_count == 2 ? !system_fits || !name_fits :
						 !system_fits && !name_fits)
			continue;
		struct kernel_event event = { arena_string(&lister->arena, system), name.data };

		TRY(event.system ? print_event(lister, &event) : error_no_memory());
	}
	return NULL;
}

static struct tl_error *list_systems(struct lister *lister)
{
	char path[PATH_MAX];

	TRY(tracing_entries(&lister->top, "events", &lister->arena, &lister->names));
	vector_each(name, &lister->names) {
		struct kernel_event system = { *name };

		if (tracing_has(&lister->top, kernel_event_file(&system, ".", path)))
			text_printf(lister->out, "%s\n", *name);
	}
	return NULL;
}

static struct tl_error *list_tracers(struct lister *lister)
{
	return tracing_read(&lister->top, "available_tracers", lister->out);
}

static struct tl_error *list_options(struct lister *lister)
{
	TRY(tracing_entries(&lister->top, "options", &lister->arena, &lister->names));
	vector_each(name, &lister->names) {
		const char *file = arena_printf(&lister->arena, "options/%s", *name);
		const char *value = "";

		TRY(file ? tracing_get(&lister->top, file, &lister->arena, &value) :
			   error_no_memory());
		text_printf(lister->out, "%s%s\n", *value == '0' ? "no" : "", *name);
	}
	return NULL;
}

static struct tl_error *list_functions(struct lister *lister)
{
	const char *file = "available_filter_functions", *source = lister->wanted->function_pattern;

	if (!source)
		return tracing_read(&lister->top, file, lister->out);
	TRY(add_pattern(lister, span_of(source)));
	TRY(tracing_lines(&lister->top, file, &lister->arena, &lister->names));
	vector_each(line, &lister->names) {
		struct span rest = span_of(*line);

		if (pattern_matches(&lister->patterns[0], span_split(&rest, ' ')))
			text_printf(lister->out, "%s\n", *line);
	}
	return NULL;
}

static struct tl_error *list_instances(struct lister *lister)
{
	TRY(tracing_instances(&lister->arena, &lister->names));
	vector_each(name, &lister->names)
		text_printf(lister->out, "%s\n", *name);
	text_string(lister->out, lister->names.count ? "" : "No buffer instances defined\n");
	return NULL;
}

static struct tl_error *list_clocks(struct lister *lister)
{
	const char *clocks;

	TRY(tracing_get(&lister->top, "trace_clock", &lister->arena, &clocks));
	text_printf(lister->out, "%s%s\n", clocks,
		    strstr(clocks, CYCLE_CLOCK) ? " " SCALED_CYCLE_CLOCK : "");
	return NULL;
}

static struct tl_error *list_compressions(struct lister *lister)
{
	text_printf(lister->out, "Supported compression algorithms:\n\tzstd, %s\n\tzlib, %s\n",
		    compression_version(COMPRESSION_ZSTD), compression_version(COMPRESSION_ZLIB));
	return NULL;
}

struct tl_error *listing_print(const struct listing *listing, struct text *out)
{
	const struct {
		bool wanted;
		struct tl_error *(*print)(struct lister *lister);
		const char *heading; /* in the overview; NULL if it is not part of that */
	} parts[] = {
		{ listing->systems, list_systems, "event systems:\n" },
		{ listing->events, list_events, "events:\n" },
		{ listing->tracers, list_tracers, "\ntracers:\n" },
		{ listing->options, list_options, "\noptions:\n" },
		{ listing->functions, list_functions },
		{ listing->instances, list_instances },
		{ listing->clocks, list_clocks },
		{ listing->compressions, list_compressions, "" },
	};
	bool overview = true;

	array_each(part, parts)
		overview &= !part->wanted;
	array_each(part, parts) {
		CLEANUP(forget) struct lister lister = { listing, .out = out };

		if (overview ? !part->heading : !part->wanted)
			continue;
		if (part->print != list_compressions)
			TRY(tracing_find_top(&lister.top));
		text_string(out, overview ? part->heading : "");
		TRY(part->print(&lister));
	}
	return text_error(out);
}
