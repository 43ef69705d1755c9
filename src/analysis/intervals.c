#include "analysis/intervals.h"

const struct interval_source *const interval_sources[] = {
	&state_source, &irq_source, &syscall_source, &block_source, &call_source,
};

void interval_follower_free(struct interval_follower *follower)
{
	if (follower->free)
		follower->free(follower->pass.state);
	free(follower->pass.state);
}

struct tl_error *interval_source_run(const struct interval_source *source, struct scan *scan,
				     const void *settings, struct interval_sink *sink)
{
	CLEANUP(interval_follower_free) struct interval_follower follower = { 0 };

	if (source->run)
		return source->run(scan, settings, sink);
	TRY(source->follow(scan, settings, sink, &follower));
	return scan_run(scan, &follower.pass);
}

struct company {
	const struct interval_follower *followers;
	size_t count;
	const struct pass **passes; /* by class number */
};

static bool is_wanted(void *state, const struct event_class *class)
{
	struct company *company = state;

	for (size_t i = 0; i < company->count; i++) {
		if (pass_wants(&company->followers[i].pass, class))
			company->passes[class->number] = &company->followers[i].pass;
	}
	return company->passes[class->number];
}

static struct tl_error *hand_on(void *state, const struct event *event,
				const struct annotation *note)
{
	const struct pass *pass = ((struct company *)state)->passes[event->class->number];

	return pass->event(pass->state, event, note);
}

static struct tl_error *hand_on_later(void *state, const struct event *event)
{
	const struct pass *pass = ((struct company *)state)->passes[event->class->number];

	return pass->later_switch(pass->state, event);
}

static struct tl_error *end_all(void *state)
{
	const struct company *company = state;

	for (size_t i = 0; i < company->count; i++)
		TRY(company->followers[i].pass.end(company->followers[i].pass.state));
	return NULL;
}

struct tl_error *interval_followers_run(struct scan *scan,
					const struct interval_follower *followers, size_t count)
{
	struct company company = { followers, count,
				   arena_array(&scan->arena, const struct pass *,
					       scan->selection->session->class_count + 1) };
	struct pass pass = { .wants = is_wanted, hand_on, .end = end_all, .state = &company };

	for (size_t i = 0; i < count; i++) {
		pass.annotate.names_addresses |= followers[i].pass.annotate.names_addresses;
		if (followers[i].pass.later_switch)
			pass.later_switch = hand_on_later;
	}
	return company.passes ? scan_run(scan, &pass) : error_no_memory();
}
