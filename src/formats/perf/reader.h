/* Records to events. */
#pragma once

#include "formats/perf/order.h"

struct perf_reader {
	struct reader reader;
	struct record_order order;
	const struct record_run *pending; /* has a record that did not fit the last chunk */
	/* A counter's last value, by its id: what a sample reads is a running total. */
	struct map totals;
	struct arena arena;
};

struct tl_error *perf_reader_seek(struct reader *reader, struct reader_scratch *scratch,
				  int64_t time);
struct tl_error *perf_reader_read(struct reader *reader, struct reader_scratch *scratch,
				  struct chunk *chunk);
bool perf_reader_save(struct reader *reader, struct text *out);
struct tl_error *perf_reader_restore(struct reader *reader, const void *saved);
void perf_reader_release(struct reader *reader);

struct tl_error *perf_tally(const struct stream *stream, struct tally *tally);
struct tl_error *perf_find_gaps(const struct stream *stream, gap_vector *gaps);
