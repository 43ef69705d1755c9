/* The analyses and their settings. */
#include "server/results.h"

static void write_settings(struct text *out, const struct analysis *analysis)
{
	json_open(out, "settings", '[');
	for (size_t i = 0; i < MAX_SETTINGS && analysis->settings[i].name; i++) {
		json_open(out, NULL, '{');
		json_string(out, "name", analysis->settings[i].name);
		json_string(out, "argument", analysis->settings[i].argument);
		json_string(out, "help", analysis->settings[i].help);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_open(out, "analyses", '[');
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		json_open(out, NULL, '{');
		json_string(out, "name", (*analysis)->name);
		json_string(out, "summary", (*analysis)->summary);
		write_settings(out, *analysis);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_close(out, '}');
	return NULL;
}

const struct route analyses_route = { "api/analyses", answer };
