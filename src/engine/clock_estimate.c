/*
 * On one CPU, every tracer sees the same switches in the same order. A few in a row make a
 * landmark, and one that occurs once in each trace is the same moment in both.
 */
#include "engine/clock_estimate.h"

#include "base/times.h"
#include "base/wide.h"

#define SWITCHES_IN_LANDMARK 4
/* Beyond this many, only those whose hash ends in enough zeros are kept. Both traces keep the
 * same ones. */
#define MOST_LANDMARKS ((size_t)1 << 17)
#define FEWEST_PAIRS 8
/* Two runs of one workload share landmarks too, but not the time between them. */
#define LARGEST_ERROR NS_PER_MS
#define LARGEST_DRIFT 10000 /* one part in this many */
#define CHUNK_SIZE (64 * KIB)
#define MIXER 0x9e3779b97f4a7c15ULL
#define REPEATED INT64_MIN

struct landmark {
	uint64_t hash;
	int64_t time; /* REPEATED if it occurs more than once */
};

struct landmarks {
	VECTOR(struct landmark) found;
	uint64_t zeros; /* the bits that a hash must not have */
	/* By CPU: a hash of each of the last switches, in a part of the word. */
	uint64_t *recent;
};

typedef VECTOR(int64_t) time_vector;

static void landmarks_free(struct landmarks *landmarks)
{
	vector_free(&landmarks->found);
	free(landmarks->recent);
}

static void time_vector_free(time_vector *times)
{
	vector_free(times);
}

static int compare_landmarks(const void *left, const void *right)
{
	return COMPARE(((const struct landmark *)left)->hash,
		       ((const struct landmark *)right)->hash);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Sorts them, and leaves one of each that is still wanted. */
static void condense(struct landmarks *landmarks)
{
	struct landmark *kept = landmarks->found.items;
	size_t count = 0;

	vector_sort(&landmarks->found, compare_landmarks);
	vector_each(landmark, &landmarks->found) {
		if (count && kept[count - 1].hash == landmark->hash)
			kept[count - 1].time = REPEATED;
		else if (!(landmark->hash & landmarks->zeros))
			kept[count++] = *landmark;
	}
	landmarks->found.count = count;
}

static uint64_t mix(uint64_t word)
{
	word *= MIXER;
	return (word ^ word >> 32) * MIXER >> 16;
}

static struct tl_error *add_switch(struct landmarks *landmarks, const struct event *event)
{
	const unsigned width = 64 / SWITCHES_IN_LANDMARK;
	uint64_t *recent = &landmarks->recent[event->cpu];
	uint64_t tasks =
		event_part(event, PART_OTHER_TID) << 32 | (uint32_t)event_part(event, PART_TID);

	*recent = *recent << width | mix(tasks) % (1U << width);
	struct landmark landmark = { mix(mix(*recent) + (uint64_t)event->cpu), event->time };

	if (landmark.hash & landmarks->zeros)
		return NULL;
	if (!vector_push(&landmarks->found, landmark))
		return error_no_memory();
	if (landmarks->found.count == MOST_LANDMARKS) {
		for (condense(landmarks); landmarks->found.count > MOST_LANDMARKS / 2;
		     condense(landmarks))
			landmarks->zeros = landmarks->zeros << 1 | 1;
	}
	return NULL;
}

static struct tl_error *add_switches(void *landmarks, const struct chunk *chunk)
{
	vector_each(event, &chunk->events) {
		if (event->class->role == ROLE_SWITCH && event->cpu >= 0 && event->cpu < MAX_CPUS)
			TRY(add_switch(landmarks, event));
	}
	return NULL;
}

/* From the first instance that has switches: another would only repeat them. */
static struct tl_error *find_landmarks(const struct trace *trace, struct landmarks *landmarks)
{
	AUTO_FREE bool *wanted = calloc(trace->classes.count + 1, sizeof(*wanted));
	bool any = false;

	if (!wanted || !(landmarks->recent = calloc(MAX_CPUS, sizeof(*landmarks->recent))))
		return error_no_memory();
	vector_each(class, &trace->classes)
		any |= wanted[(*class)->index] = (*class)->role == ROLE_SWITCH;
	for (size_t i = 0; any && i < trace->instances.count && !landmarks->found.count; i++) {
		vector_each(stream, &trace->streams) {
			if ((*stream)->instance == trace->instances.items[i])
				TRY(stream_read_all(*stream, CHUNK_SIZE, wanted, add_switches,
						    landmarks));
		}
	}
	condense(landmarks);
	return NULL;
}

/* Sorts the differences, and then replaces them by their distances from the median. */
static struct clock_estimate summarise(time_vector *differences, struct time_span span)
{
	struct clock_estimate estimate = { differences->count };

	vector_sort(differences, compare_times);
	estimate.offset = differences->items[differences->count / 2];
	vector_each(difference, differences) {
		uint64_t distance =
			wide_magnitude(wide_difference(*difference, estimate.offset)).low;

		*difference = (int64_t)MIN(distance, INT64_MAX);
	}
	vector_sort(differences, compare_times);
	estimate.error = (uint64_t)differences->items[differences->count * 95 / 100];
	uint64_t drift = time_between(span.first, span.last) / LARGEST_DRIFT;

	return estimate.error <= LARGEST_ERROR + drift ? estimate : (struct clock_estimate){ 0 };
}

struct tl_error *clock_estimate(const struct trace *first, const struct trace *second,
				struct clock_estimate *estimate)
{
	CLEANUP(landmarks_free) struct landmarks ours = { 0 };
	CLEANUP(landmarks_free) struct landmarks theirs = { 0 };
	CLEANUP(time_vector_free) time_vector differences = { 0 };
	struct time_span span = EMPTY_SPAN;

	*estimate = (struct clock_estimate){ 0 };
	TRY(find_landmarks(second, &theirs));
	if (!theirs.found.count)
		return NULL;
	TRY(find_landmarks(first, &ours));
	vector_each(our, &ours.found) {
		const struct landmark *their = bsearch(our, theirs.found.items, theirs.found.count,
						       sizeof(*their), compare_landmarks);

		if (!their || our->time == REPEATED || their->time == REPEATED)
			continue;
		time_span_cover(&span, our->time, our->time);
		if (!vector_push(&differences, (int64_t)time_between(their->time, our->time)))
			return error_no_memory();
	}
	if (differences.count >= FEWEST_PAIRS)
		*estimate = summarise(&differences, span);
	return NULL;
}
