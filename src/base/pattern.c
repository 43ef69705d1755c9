#include "base/pattern.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

struct tl_error *pattern_compile(struct pattern *pattern, struct span source,
				 enum pattern_kind kind)
{
	*pattern = (struct pattern){ .kind = kind, .source = strndup(source.data, source.size) };
	if (!pattern->source)
		return error_no_memory();
	/* Most patterns are plain words, and the C library's matcher is slow and takes a lock. */
	pattern->is_literal = kind == PATTERN_GLOB || !strpbrk(pattern->source, "\\.[]*^$");
	int problem =
		pattern->is_literal ? 0 : regcomp(&pattern->regex, pattern->source, REG_ICASE);
	char reason[128];

	if (!problem)
		return NULL;
	regerror(problem, &pattern->regex, reason, sizeof(reason));
	free(pattern->source);
	return error_usage("'%.*s' is no regular expression: %s", SPAN_ARGS(source), reason);
}

static bool string_matches(const struct pattern *pattern, const char *text)
{
	bool whole = pattern->kind == PATTERN_WHOLE;
	regmatch_t match;

	if (pattern->kind == PATTERN_GLOB)
		return !fnmatch(pattern->source, text, 0);
	if (pattern->is_literal)
		return whole ? !strcasecmp(text, pattern->source) :
			       strcasestr(text, pattern->source) != NULL;
	if (regexec(&pattern->regex, text, whole, &match, 0))
		return false;
	return !whole || (match.rm_so == 0 && !text[match.rm_eo]);
}

bool pattern_matches(const struct pattern *pattern, struct span text)
{
	char usual[256];

	if (text.size >= sizeof(usual)) {
		AUTO_FREE char *copy = strndup(text.data, text.size);

		return copy && string_matches(pattern, copy);
	}
	memcpy(usual, text.data, text.size);
	usual[text.size] = '\0';
	return string_matches(pattern, usual);
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern->is_literal)
		regfree(&pattern->regex);
	free(pattern->source);
}
