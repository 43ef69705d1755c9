#include "formats/ftrace_text/index.h"

/* Each instance and each lane holds a block in memory. */
#define MAX_LABELS 64
#define MAX_LANES 64

static struct text_instance *text_instance_of(const struct instance *instance)
{
	return container_of(instance, struct text_instance, instance);
}

struct tl_error *index_add_instance(struct text_file *file, struct span label,
				    struct text_instance **result)
{
	*result = NULL;
	if (label.size &&
	    (file->instances.meanings.count == MAX_LABELS || memchr(label.data, '\0', label.size)))
		return NULL;
	struct text_instance *instance = arena_new(&file->trace.arena, struct text_instance);

	if (!instance ||
	    !(instance->instance.name = name_table_add(&file->instances, label, instance)))
		return error_no_memory();
	instance->instance.clock.name = "unknown";
	instance->first = INT64_MAX;
	instance->last = INT64_MIN;
	if (!label.size)
		file->top = instance;
	*result = instance;
	return trace_add_instance(&file->trace, &instance->instance);
}

static struct text_stream *new_stream(struct text_file *file, struct text_instance *instance,
				      int cpu)
{
	struct text_stream *stream = arena_new(&file->trace.arena, struct text_stream);

	if (stream)
		stream->stream = (struct stream){ .instance = &instance->instance,
						  .cpu = cpu,
						  .is_carried = cpu != UNKNOWN_ID,
						  .first_time = INT64_MAX,
						  .last_time = INT64_MIN };
	return stream;
}

static struct tl_error *add_cpu(struct text_file *file, struct text_instance *instance, int cpu)
{
	while (instance->cpus.count <= (size_t)cpu) {
		if (!vector_push(&instance->cpus, NULL))
			return error_no_memory();
	}
	file->trace.cpu_count = MAX(file->trace.cpu_count, (unsigned)cpu + 1);
	instance->cpus.items[cpu] = new_stream(file, instance, cpu);
	return instance->cpus.items[cpu] ? NULL : error_no_memory();
}

static void set_clock(const struct text_file *file, struct text_instance *instance,
		      enum time_form form)
{
	static const char *const names[] = { [TIME_ABSENT] = "line-number",
					     [TIME_SECONDS] = "unknown",
					     [TIME_COUNT] = "counter",
					     [TIME_RELATIVE] = "relative" };
	bool counts = form == TIME_ABSENT || (form == TIME_COUNT && !file->time.frequency);

	instance->instance.clock.name = names[form];
	instance->instance.clock.unit = counts ? UNIT_COUNTS : UNIT_NANOSECONDS;
	instance->instance.clock.is_unnamed = form == TIME_SECONDS;
	instance->has_clock = true;
}

struct tl_error *index_cover(struct text_file *file, struct text_instance *instance,
			     const struct line *line)
{
	bool has_cpu = line->cpu != UNKNOWN_ID;

	if (has_cpu &&
	    unlikely((size_t)line->cpu >= instance->cpus.count || !instance->cpus.items[line->cpu]))
		TRY(add_cpu(file, instance, line->cpu));
	instance->in_block = true;
	if (line->kind == LINE_LOSS)
		return NULL;
	if (unlikely(!instance->has_clock))
		set_clock(file, instance, line->time_form);
	instance->first = MIN(instance->first, line->time);
	instance->last = MAX(instance->last, line->time);
	if (has_cpu) {
		struct stream *stream = &instance->cpus.items[line->cpu]->stream;

		stream->first_time = MIN(stream->first_time, line->time);
		stream->last_time = MAX(stream->last_time, line->time);
	}
	return NULL;
}

static int64_t end_of(const struct text_stream *lane)
{
	return vector_last(&lane->blocks)->last;
}

/* The lane that ends last among those that the block can follow; or NULL. */
static struct text_stream *fitting_lane(const struct text_instance *instance, int64_t first)
{
	struct text_stream *best = NULL;

	vector_each(lane, &instance->lanes) {
		if (end_of(*lane) <= first && (!best || end_of(*lane) >= end_of(best)))
			best = *lane;
	}
	return best;
}

static struct tl_error *place_block(struct text_file *file, struct text_instance *instance,
				    struct block block)
{
	struct text_stream *lane = fitting_lane(instance, block.first);

	/* Losses have no time of their own. */
	if (block.first > block.last)
		block.first = block.last = lane ? end_of(lane) : 0;
	if (!lane && instance->lanes.count * file->trace.instances.count >= MAX_LANES) {
		lane = *vector_last(&instance->lanes);
		lane->is_disordered = true;
		findings_notice(&file->trace.findings,
				"the lines are too far out of order to be sorted completely");
	} else if (!lane) {
		lane = new_stream(file, instance, UNKNOWN_ID);
		if (!lane || !vector_push(&instance->lanes, lane))
			return error_no_memory();
	}
	return vector_push(&lane->blocks, block) ? NULL : error_no_memory();
}

struct tl_error *index_add_block(struct text_file *file, struct block block)
{
	vector_each(item, &file->trace.instances) {
		struct text_instance *instance = text_instance_of(*item);

		if (!instance->in_block)
			continue;
		block.first = instance->first;
		block.last = instance->last;
		instance->in_block = false;
		instance->first = INT64_MAX;
		instance->last = INT64_MIN;
		TRY(place_block(file, instance, block));
	}
	return NULL;
}

struct tl_error *index_finish(struct text_file *file)
{
	bool added = true;

	vector_each(instance, &file->trace.instances) {
		vector_each(lane, &text_instance_of(*instance)->lanes)
			added = added && vector_push(&file->trace.streams, &(*lane)->stream);
		vector_each(cpu, &text_instance_of(*instance)->cpus) {
			if (*cpu)
				added = added && vector_push(&file->trace.streams, &(*cpu)->stream);
		}
	}
	return added ? NULL : error_no_memory();
}

void text_index_free(struct text_file *file)
{
	vector_each(item, &file->trace.instances) {
		struct text_instance *instance = text_instance_of(*item);

		vector_each(lane, &instance->lanes)
			vector_free(&(*lane)->blocks);
		vector_free(&instance->lanes);
		vector_free(&instance->cpus);
	}
}
