#include "model/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct findings *diversion;

void findings_divert(struct findings *listener)
{
	diversion = listener;
}

struct findings *findings_listener(void)
{
	return diversion;
}

void findings_init(struct findings *findings)
{
	*findings = (struct findings){ 0 };
	pthread_mutex_init(&findings->lock, NULL);
}

void findings_free(struct findings *findings)
{
	vector_each(notice, &findings->notices)
		free(*notice);
	vector_free(&findings->notices);
	free(findings->damage);
	error_free(findings->omission);
	error_free(findings->failure);
	pthread_mutex_destroy(&findings->lock);
}

void findings_fail(struct findings *findings, struct tl_error *error)
{
	pthread_mutex_lock(&findings->lock);
	if (findings->failure)
		error_free(error);
	else
		findings->failure = error;
	pthread_mutex_unlock(&findings->lock);
}

/* Takes over `notice`. */
static bool add_notice(struct findings *findings, char *notice)
{
	bool known = false;

	vector_each(other, &findings->notices)
		known |= !strcmp(*other, notice);
	if (!known && vector_push(&findings->notices, notice))
		return true;
	free(notice);
	return known;
}

void findings_notice(struct findings *findings, const char *format, ...)
{
	va_list arguments;
	char *notice;

	findings = diversion ?: findings;
	va_start(arguments, format);
	pthread_mutex_lock(&findings->lock);
	bool added = vasprintf(&notice, format, arguments) >= 0 && add_notice(findings, notice);

	pthread_mutex_unlock(&findings->lock);
	va_end(arguments);
	if (!added)
		findings_fail(findings, error_no_memory());
}

void findings_damage_in(struct findings *findings, const char *file, uint64_t offset,
			const char *format, ...)
{
	bool described = true;
	va_list arguments;
	char *damage;

	va_start(arguments, format);
	pthread_mutex_lock(&findings->lock);
	int order = strcmp(file ? file : "", findings->damage_file ? findings->damage_file : "");

	order = order ? order : COMPARE(offset, findings->damage_offset);
	findings->more_damage |= findings->damage && order;
	if (!findings->damage || order < 0) {
		described = vasprintf(&damage, format, arguments) >= 0;
		if (described) {
			free(findings->damage);
			findings->damage = damage;
			findings->damage_file = file;
			findings->damage_offset = offset;
		}
	}
	pthread_mutex_unlock(&findings->lock);
	va_end(arguments);
	if (!described)
		findings_fail(findings, error_no_memory());
}

void findings_omit(struct findings *findings, struct tl_error *error)
{
	if (findings->omission)
		error_free(error);
	else
		findings->omission = error;
}

struct tl_error *findings_absorb_in(struct findings *findings, const char *file, uint64_t offset,
				    struct tl_error *error)
{
	if (!error || error->kind != ERROR_DAMAGED)
		return error;
	findings_damage_in(findings, file, offset, "%s", error->message);
	error_free(error);
	return NULL;
}

bool findings_have_damage(struct findings *findings)
{
	pthread_mutex_lock(&findings->lock);
	bool has_damage = findings->damage;

	pthread_mutex_unlock(&findings->lock);
	return has_damage;
}
