/* Errors and warnings. */
#include <errno.h>

#include "api/handle.h"
#include "engine/archives.h"

const char *tl_version(void)
{
	return TRACELATHE_VERSION;
}

enum tl_error_kind tl_error_kind_of(const tl_error *error)
{
	switch (error->kind) {
	case ERROR_USAGE:
		return TL_ERROR_USAGE;
	case ERROR_DAMAGED:
		return TL_ERROR_DAMAGED;
	case ERROR_FOREIGN:
		return TL_ERROR_NOT_A_TRACE;
	case ERROR_CHECK:
		return TL_ERROR_CHECK;
	case ERROR_CANCELLED:
		return TL_ERROR_CANCELLED;
	default:
		return error->number == ENOMEM ? TL_ERROR_NO_MEMORY :
		       error->number           ? TL_ERROR_SYSTEM :
						 TL_ERROR_FAILED;
	}
}

const char *tl_error_message(const tl_error *error)
{
	return error->message;
}

int tl_error_errno(const tl_error *error)
{
	return error->number;
}

void tl_error_free(tl_error *error)
{
	error_free(error);
}

struct tl_error *error_copy(const struct tl_error *error, struct span message)
{
	struct tl_error *copy = error_new(error->kind, "%.*s", SPAN_ARGS(message));

	if (copy != error_no_memory())
		copy->number = error->number;
	return copy;
}

/* Without the paths of temporary files. */
static struct tl_error *copy_for_user(const struct opened *opened, const struct tl_error *error)
{
	CLEANUP(text_free) struct text message = { 0 };

	archives_show_paths(&opened->reading.session, span_of(error->message), &message);
	return text_error(&message) ?: error_copy(error, text_since(&message, 0));
}

struct tl_error *opened_conclude(struct opened *opened, struct tl_error *error)
{
	struct tl_error *shown = error ? copy_for_user(opened, error) : NULL;

	error_free(error);
	vector_each(trace, &opened->reading.session.traces) {
		struct findings *findings = &(*trace)->findings;

		pthread_mutex_lock(&findings->lock);
		if (!shown && findings->failure)
			shown = copy_for_user(opened, findings->failure);
		pthread_mutex_unlock(&findings->lock);
	}
	return shown;
}

void opened_warn(struct opened *opened, enum tl_warning_kind kind, struct span text)
{
	CLEANUP(text_free) struct text shown = { 0 };

	archives_show_paths(&opened->reading.session, text, &shown);
	text = text_since(&shown, 0);
	pthread_mutex_lock(&opened->lock);
	if (!intern_find(&opened->warning_texts, text) &&
	    vector_reserve(&opened->warnings, opened->warnings.count + 1)) {
		struct warning warning = { kind, intern(&opened->warning_texts, text) };

		opened->warnings.items[opened->warnings.count] = warning;
		opened->warnings.count += warning.text != NULL;
	}
	pthread_mutex_unlock(&opened->lock);
}

/* Empties `text`. */
static void warn_with(struct opened *opened, enum tl_warning_kind kind, struct text *text)
{
	if (text->size)
		opened_warn(opened, kind, text_since(text, 0));
	text->size = 0;
}

static void warn_of_findings(struct opened *opened, struct trace *trace)
{
	CLEANUP(text_free) struct text text = { 0 };
	struct findings *findings = &trace->findings;

	pthread_mutex_lock(&findings->lock);
	vector_each(notice, &findings->notices) {
		text_printf(&text, "%s: %s", trace->input.path, *notice);
		warn_with(opened, TL_WARNING_NOTICE, &text);
	}
	if (findings->damage)
		describe_damage(trace, &text);
	warn_with(opened, TL_WARNING_DAMAGE, &text);
	if (findings->omission)
		text_printf(&text, "%s; the rest was read", findings->omission->message);
	warn_with(opened, TL_WARNING_DAMAGE, &text);
	pthread_mutex_unlock(&findings->lock);
}

static struct warning take_warning(struct opened *opened)
{
	struct warning warning = { 0 };

	pthread_mutex_lock(&opened->lock);
	if (opened->warnings_given < opened->warnings.count)
		warning = opened->warnings.items[opened->warnings_given++];
	pthread_mutex_unlock(&opened->lock);
	return warning;
}

const char *tl_next_warning(tl_trace *trace, enum tl_warning_kind *kind)
{
	struct opened *opened = trace->opened;
	struct warning warning = take_warning(opened);

	if (!warning.text) {
		vector_each(source, &opened->reading.session.traces)
			warn_of_findings(opened, *source);
		warning = take_warning(opened);
	}
	if (kind)
		*kind = warning.kind;
	return warning.text;
}
