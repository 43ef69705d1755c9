/* What the rows so far hold: how many events of each class, CPU, stream and task. */
#pragma once

#include "engine/annotate.h"

struct census_task {
	const struct trace *trace;
	int32_t tid, pid;
	const char *name; /* its last; or NULL */
	uint64_t events;
	uint64_t row; /* where it last began to run */
};

struct census_class {
	const struct event_class *class;
	uint64_t events;
};

typedef VECTOR(struct census_class) census_class_vector;
typedef VECTOR(struct census_task) census_task_vector;

struct census {
	pthread_mutex_t lock; /* guards it all */
	uint64_t events;
	uint64_t *classes, *streams, *cpus; /* by class number, stream index and CPU */
	uint64_t loss_places;
	struct loss_totals losses;
	struct map tasks;
	struct arena arena;
};

/* Call census_free() whatever this returns. */
struct tl_error *census_init(struct census *census, const struct session *session);
void census_free(struct census *census);

/* Batches may come in any order. The names in their notes must last as long as the census. */
struct tl_error *census_add(struct census *census, const struct batch *batch);
/* Those with events, by name. */
struct tl_error *census_classes(struct census *census, const struct session *session,
				census_class_vector *classes);
/* Those whose name or id holds `search`, with the busiest first. */
struct tl_error *census_tasks(struct census *census, const char *search, census_task_vector *tasks);
