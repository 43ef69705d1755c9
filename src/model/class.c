#include "model/class.h"

#include "model/trace.h"

void class_prepare_now(const struct event_class *class)
{
	/* Preparing is the one change that an open trace allows. */
	struct event_class *mutable = (struct event_class *)class;

	if (once_begin(&mutable->prepared, &mutable->trace->lock)) {
		if (mutable->prepare)
			mutable->prepare(mutable);
		once_end(&mutable->prepared, &mutable->trace->lock);
	}
}

const struct field *class_find_field(const struct event_class *class, struct span name)
{
	for (size_t i = 0; i < class->field_count; i++) {
		if (span_is(name, class->fields[i].name))
			return &class->fields[i];
	}
	return NULL;
}

const struct field *class_field(const struct event_class *class, struct span name)
{
	class_prepare(class);
	return class_find_field(class, name);
}

int class_compare(const struct event_class *a, const struct event_class *b)
{
	int order = strcmp(a->system, b->system);

	return order ? order : strcmp(a->name, b->name);
}

void class_print_name(const struct event_class *class, struct text *out)
{
	text_string(out, class->system);
	text_string(out, *class->system ? ":" : "");
	text_string(out, class->name);
}
