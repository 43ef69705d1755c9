#include "formats/perf/reader.h"

#include <stdalign.h>

#include "model/gaps.h"

#define LEAST_CHUNK (64 * KIB)
/* Events that come after their round are rare, and not this late. */
#define LATENESS ((int64_t)10 * NS_PER_MS)
/* Members of a sample that have a size of their own and come before its RAW, or after it. */
#define BEFORE_RAW (SAMPLE_READ | SAMPLE_CALLCHAIN)
#define AFTER_RAW \
	(SAMPLE_BRANCH_STACK | SAMPLE_REGS_USER | SAMPLE_STACK_USER | SAMPLE_REGS_INTR | SAMPLE_AUX)

static struct perf_reader *perf_reader_of(struct reader *reader)
{
	struct perf_reader *perf = container_of(reader, struct perf_reader, reader);

	perf->order.file = perf_file_of(reader->stream->instance->trace);
	perf->order.wanted = reader->wanted;
	perf->order.activity = reader->activity;
	return perf;
}

/* NULL for a record that is no event, or that is too short for its fields. */
static const struct event_class *side_class(const struct walk *walk, const struct record *record,
					    const struct perf_attr *attr)
{
	const struct perf_file *file = walk->file;
	const struct event_class *class = &file->side_classes[record->type];

	if (record->type == PERF_LOST_SAMPLES && record_time(record, attr) &&
	    !(record->misc & MISC_LOST_BY_FILTER))
		class = &file->lost_samples;
	if (!class->name)
		return NULL;
	if (record->bytes.size >= RECORD_HEADER_SIZE + class->least_size + attr->trailer.size)
		return class;
	walk_damage(walk, record->offset, "a %s record is too short", class->name);
	return NULL;
}

/* Finds the sample's RAW, which is empty if it has none. False if the sample is too short. */
static ALWAYS_INLINE bool find_raw(const struct record *record, const struct perf_attr *attr,
				   struct span *raw)
{
	if (likely(!(attr_members(attr) & (BEFORE_RAW | AFTER_RAW)))) {
		struct cursor in =
			cursor_over(span_from(record->bytes, attr->sample.size), attr->swap);

		*raw = cursor_bytes(&in, attr->sample_type & SAMPLE_RAW ? cursor_u32(&in) : 0);
		return !cursor_overran(&in);
	}
	struct perf_sample sample;
	bool whole = perf_sample_parse(&(struct perf_record){ attr, attr, record->bytes }, &sample);

	*raw = sample.raw.size ? sample.raw : span_first(record->bytes, 0);
	return whole;
}

/* NULL for a sample that is too short. */
static ALWAYS_INLINE const struct event_class *sample_class(const struct walk *walk,
							    const struct record *record,
							    const struct perf_attr *attr,
							    struct span *raw)
{
	const struct event_class *class = attr->tracepoint ? attr->tracepoint : &attr->plain;

	class_prepare(class);
	if (likely(find_raw(record, attr, raw) && raw->size >= class->least_size))
		return class;
	walk_damage(walk, record->offset, "a sample is too short for its event");
	return NULL;
}

/* Room in the chunk, which was made large enough beforehand, as events point into it. */
static ALWAYS_INLINE void *take_room(struct chunk *chunk, size_t size)
{
	char *room = chunk->bytes.items + chunk->bytes.count;

	chunk->bytes.count += align_up(size, alignof(struct perf_record));
	return room;
}

/*
 * Copies the record into the chunk, and adds an event for it; NULL if there is no memory. `payload`
 * lies in the record. The event is made in its place, as a copy would wait for the record's.
 */
static ALWAYS_INLINE struct event *add_event(const struct perf_reader *perf,
					     const struct record_run *run, struct chunk *chunk,
					     const struct event_class *class, struct span payload)
{
	if (!vector_reserve(&chunk->events, chunk->events.count + 1))
		return NULL;
	struct event *event = &chunk->events.items[chunk->events.count++];
	const struct record *record = &run->record;
	const struct perf_attr *attr = run->attr;
	const struct fixed_layout *layout = record_layout(record, attr);
	struct perf_record *detail = take_room(chunk, sizeof(*detail));
	char *copy = memcpy(take_room(chunk, record->bytes.size), record->bytes.data,
			    record->bytes.size);
	const char *task = record_member(record, layout->tid);
	uint32_t cpu =
		layout->cpu ? load_u32(record_member(record, layout->cpu), attr->swap) : UINT32_MAX;

	*detail =
		(struct perf_record){ attr,
				      attr,
				      { copy, record->bytes.size },
				      layout->period ? load_u64(copy + layout->period, attr->swap) :
						       attr->period,
				      SPAN(""),
				      run->walk.source,
				      record->offset };
	*event = (struct event){
		.time = (int64_t)record_time(record, attr),
		.class = class,
		.stream = perf->reader.stream,
		.payload = copy + (payload.data - record->bytes.data),
		.detail = detail,
		.size = (uint32_t)payload.size,
		.pid = layout->tid ? (int32_t)load_u32(task, attr->swap) : UNKNOWN_ID,
		.tid = layout->tid ? (int32_t)load_u32(task + sizeof(uint32_t), attr->swap) :
				     UNKNOWN_ID,
		.cpu = (int16_t)(cpu < MAX_CPUS ? (int)cpu : UNKNOWN_ID),
	};
	return event;
}

static ALWAYS_INLINE bool is_wanted(const struct perf_reader *perf, const struct event_class *class)
{
	return class && (!perf->reader.wanted || perf->reader.wanted[class->index]);
}

static struct tl_error *add_side_event(struct perf_reader *perf, const struct record_run *run,
				       struct chunk *chunk)
{
	const struct event_class *class = side_class(&run->walk, &run->record, run->attr);
	struct span body = span_from(run->record.bytes, RECORD_HEADER_SIZE);

	if (!is_wanted(perf, class))
		return NULL;
	body.size -= run->attr->trailer.size;
	struct event *event = add_event(perf, run, chunk, class, body);
	bool is_fork = class->role == ROLE_FORK;

	if (!event)
		return error_no_memory();
	/* A record that perf made up has no trailer worth the name, but says whom it is about. */
	if (class->parts[PART_TID]) {
		event->tid = (int32_t)event_part(event, is_fork ? PART_OTHER_TID : PART_TID);
		event->pid = (int32_t)event_part(event, is_fork ? PART_OTHER_PID : PART_PID);
	}
	return NULL;
}

static struct tl_error *attach_deferred(const struct perf_file *file, struct event *event,
					struct chunk *chunk)
{
	struct perf_record *record = (struct perf_record *)event->detail;
	struct perf_sample sample;
	uint64_t cookie;

	perf_sample_parse(record, &sample);
	if (!perf_deferred_cookie(record->attr, sample.callchain, &cookie))
		return NULL;
	const struct extent *extent = map_get(&file->deferred, deferred_key(cookie, event->tid));

	if (!extent)
		return NULL;
	char *room = take_room(chunk, (size_t)extent->size);

	record->deferred.data = room;
	TRY(input_read(extent->input, extent->offset, room, (size_t)extent->size,
		       &record->deferred.size));
	record->deferred.size &= ~(sizeof(uint64_t) - 1);
	return NULL;
}

static void attribute_off_cpu(struct event *event, bool swap)
{
	event->pid = (int32_t)load_u32(event->payload, swap);
	event->tid = (int32_t)load_u32(event->payload + sizeof(uint32_t), swap);
	((struct perf_record *)event->detail)->period =
		load_u64(event->payload + OFF_CPU_PERIOD, swap);
}

/* How much the counter has risen since it was last read. */
static struct tl_error *count_since_last(struct perf_reader *perf, uint64_t key, uint64_t value,
					 uint64_t *rise)
{
	uint64_t *total = map_get(&perf->totals, key);

	if (!total &&
	    (!(total = arena_new(&perf->arena, uint64_t)) || !map_put(&perf->totals, key, total)))
		return error_no_memory();
	*rise = value - *total;
	*total = value;
	return NULL;
}

/* The chunk's last sample reads counters, so it stands for one sample of each that has risen. */
static struct tl_error *split_into_counters(struct perf_reader *perf, struct chunk *chunk)
{
	struct event event = chunk->events.items[--chunk->events.count];
	const struct perf_record *leader = perf_record_of(&event);
	const struct event_class *leader_class = event.class;
	const struct perf_attr *attr = leader->attr;
	struct perf_sample sample;

	perf_sample_parse(leader, &sample);
	for (size_t i = 0; i < perf_read_count(attr, sample.read); i++) {
		struct read_value counter = perf_read_value(attr, sample.read, i);
		const struct perf_attr *source = map_get(&perf->order.file->attr_by_id, counter.id);
		struct perf_record *detail = take_room(chunk, sizeof(*detail));

		*detail = *leader;
		detail->source = source ? source : attr;
		TRY(count_since_last(perf, counter_key(attr, counter.id, event.tid), counter.value,
				     &detail->period));
		event.detail = detail;
		event.class = detail->source == attr ? leader_class : &detail->source->plain;
		class_prepare(event.class);
		if (detail->period && is_wanted(perf, event.class) &&
		    !vector_push(&chunk->events, event))
			return error_no_memory();
	}
	return NULL;
}

static ALWAYS_INLINE struct tl_error *add_sample(struct perf_reader *perf,
						 const struct record_run *run, struct chunk *chunk)
{
	const struct perf_attr *attr = run->attr;
	bool reads_counters = attr_reads_counters(attr);
	struct span raw;
	const struct event_class *class = sample_class(&run->walk, &run->record, attr, &raw);

	if (reads_counters ? !class : !is_wanted(perf, class))
		return NULL;
	struct event *event = add_event(perf, run, chunk, class, raw);

	if (!event)
		return error_no_memory();
	if (unlikely(attr->is_off_cpu))
		attribute_off_cpu(event, attr->swap);
	if (unlikely(perf->order.file->deferred.count))
		TRY(attach_deferred(perf->order.file, event, chunk));
	return unlikely(reads_counters) ? split_into_counters(perf, chunk) : NULL;
}

/* The most that one record can take of a chunk: itself, a later part of its chain, and a detail for
 * each counter. */
static size_t room_for(const struct perf_file *file, const struct record *record)
{
	size_t details =
		2 +
		(file->any_sample_type & SAMPLE_READ ? record->bytes.size / sizeof(uint64_t) : 0);

	return record->bytes.size + details * sizeof(struct perf_record) +
	       (file->deferred.count ? LONGEST_RECORD + 1 : 0) + CHUNK_SLACK;
}

struct tl_error *perf_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk)
{
	struct perf_reader *perf = perf_reader_of(reader);
	const struct record_run *run = perf->pending;
	size_t size = MAX(reader->chunk_size, LEAST_CHUNK);

	(void)scratch;
	chunk->events.count = chunk->bytes.count = 0;
	if (!run)
		TRY(order_next(&perf->order, &run));
	if (run && !vector_reserve(&chunk->bytes, size + room_for(perf->order.file, &run->record)))
		return error_no_memory();
	/* Skipped records count too, so that the caller gets to see the time go by. */
	for (size_t seen = 0; run && seen < size &&
			      chunk->bytes.count + room_for(perf->order.file, &run->record) <=
				      chunk->bytes.capacity;) {
		seen += run->record.bytes.size;
		TRY(likely(run->record.type == PERF_SAMPLE) ? add_sample(perf, run, chunk) :
							      add_side_event(perf, run, chunk));
		TRY(order_next(&perf->order, &run));
	}
	perf->pending = run;
	reader->finished = !run;
	if (run && perf->order.file->has_times)
		reader->reached = (int64_t)record_time(&run->record, run->attr) - LATENESS;
	return NULL;
}

/* Only the records can tell where a time is. Those that name tasks and addresses are still
 * delivered. */
struct tl_error *perf_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time)
{
	struct perf_reader *perf = perf_reader_of(reader);
	const struct perf_file *file = perf->order.file;

	(void)scratch;
	if (time > 0 && time < INT64_MAX && file->has_times &&
	    !(file->any_sample_type & SAMPLE_READ))
		perf->order.skip_before = (uint64_t)time;
	return NULL;
}

/* After the order come the number of totals, and then a key and a value for each. */
bool perf_reader_save(struct reader *reader, struct text *out)
{
	const struct perf_reader *perf = perf_reader_of(reader);
	uint64_t count = perf->totals.count;

	order_save(&perf->order, out);
	text_object(out, count);
	for (size_t i = 0; i < perf->totals.capacity; i++) {
		const struct map_slot *slot = &perf->totals.slots[i];

		if (slot->value) {
			text_object(out, slot->key);
			text_object(out, *(const uint64_t *)slot->value);
		}
	}
	return true;
}

struct tl_error *perf_reader_restore(struct reader *reader, const void *saved)
{
	struct perf_reader *perf = perf_reader_of(reader);

	TRY(order_restore(&perf->order, &saved));
	const uint64_t *words = saved;

	for (uint64_t count = *words++, rise; count; count--, words += 2)
		TRY(count_since_last(perf, words[0], words[1], &rise));
	return NULL;
}

void perf_reader_release(struct reader *reader)
{
	struct perf_reader *perf = perf_reader_of(reader);

	order_free(&perf->order);
	map_free(&perf->totals);
	arena_free(&perf->arena);
}

static void tally_source(const struct perf_file *file, const struct record_source *source,
			 struct tally *tally)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	const struct event_class *class;
	const struct perf_attr *attr;
	struct record record;
	struct span raw;

	while (walk_next_event(&walk, &record, &attr)) {
		if (unlikely(record.type != PERF_SAMPLE)) {
			struct event loss = { .class = attr ? side_class(&walk, &record, attr) :
							      NULL,
					      .payload = record.bytes.data + RECORD_HEADER_SIZE };

			tally->lost += loss.class && loss.class->role == ROLE_LOSS ?
					       event_part(&loss, PART_COUNT) :
					       0;
		} else if ((class = sample_class(&walk, &record, attr, &raw))) {
			int64_t time = (int64_t)record_time(&record, attr);

			tally->events++;
			time_span_cover(&tally->span, time, time);
			if (tally->class_counts)
				tally->class_counts[class->index]++;
		}
	}
}

struct tl_error *perf_tally(const struct stream *stream, struct tally *tally)
{
	const struct perf_file *file = perf_file_of(stream->instance->trace);

	/* What a sample that reads counters stands for depends on the one before. */
	tally->is_done = !(file->any_sample_type & SAMPLE_READ);
	for (size_t i = 0; tally->is_done && i < file->sources.count; i++)
		tally_source(file, file->sources.items[i], tally);
	return NULL;
}

/* What lay within one CPU's run was between its neighbours in time; anything else, in its round. */
struct gap_search {
	gap_vector *gaps;
	bool met_damage; /* since the last sample */
	bool spoils_round;
	int cpu;
	int64_t time;
	struct time_span round; /* from the last time of the round before */
	bool is_round_open;
};

static struct tl_error *end_round(struct gap_search *search)
{
	if (search->spoils_round || search->met_damage)
		TRY(gaps_add(search->gaps, UNKNOWN_ID, search->round.first, search->round.last));
	search->round.first = search->round.last;
	search->spoils_round = search->met_damage = search->is_round_open = false;
	return NULL;
}

static struct tl_error *meet_sample(struct gap_search *search, const struct record *record,
				    const struct perf_attr *attr)
{
	int64_t time = (int64_t)record_time(record, attr);
	int cpu = attr->sample.cpu ?
			  (int)load_u32(record_member(record, attr->sample.cpu), attr->swap) :
			  UNKNOWN_ID;
	bool is_same_run = search->is_round_open && cpu == search->cpu && time >= search->time;

	if (search->met_damage && is_same_run)
		TRY(gaps_add(search->gaps, cpu, search->time, time));
	search->spoils_round |= search->met_damage && !is_same_run;
	search->met_damage = false;
	search->is_round_open = true;
	search->cpu = cpu;
	search->time = time;
	time_span_cover(&search->round, time, time);
	return NULL;
}

static struct tl_error *find_gaps_in(struct perf_file *file, const struct record_source *source,
				     gap_vector *gaps)
{
	CLEANUP(walk_free) struct walk walk = walk_over(file, source);
	struct gap_search search = { gaps, .round = { INT64_MIN, INT64_MIN } };
	const struct perf_attr *attr;
	struct record record;
	struct span raw;

	walk.met_damage = &search.met_damage;
	while (walk_next_event(&walk, &record, &attr)) {
		if (!attr)
			TRY(end_round(&search));
		else if (record.type == PERF_SAMPLE && sample_class(&walk, &record, attr, &raw))
			TRY(meet_sample(&search, &record, attr));
	}
	/* A file that was cut lacks the other CPUs' part of its last round. */
	search.spoils_round |= search.is_round_open && file->sources.count == 1 &&
			       source->end >= source->input.size;
	return end_round(&search);
}

struct tl_error *perf_find_gaps(const struct stream *stream, gap_vector *gaps)
{
	struct perf_file *file = perf_file_of(stream->instance->trace);

	vector_each(source, &file->sources)
		TRY(find_gaps_in(file, *source, gaps));
	return NULL;
}
