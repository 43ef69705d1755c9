#include "base/suggest.h"

#include <stdio.h>

#define LONGEST 64

/* Levenshtein's distance, ignoring case. */
static unsigned edit_distance(struct span a, struct span b)
{
	unsigned row[LONGEST + 1];

	a = span_first(a, LONGEST);
	b = span_first(b, LONGEST);
	for (unsigned j = 0; j <= LONGEST; j++)
		row[j] = j;
	for (size_t i = 0; i < a.size; i++) {
		unsigned diagonal = row[0]++;

		for (size_t j = 0; j < b.size; j++) {
			unsigned replaced = diagonal + ((a.data[i] | 0x20) != (b.data[j] | 0x20));
			unsigned shifted = MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, shifted);
		}
	}
	return row[b.size];
}

void suggest_consider(struct suggestions *suggestions, const char *name)
{
	struct span wanted = suggestions->wanted;
	unsigned distance = edit_distance(wanted, span_of(name));
	unsigned tolerance = MIN(1 + (unsigned)wanted.size / 3, 3);
	bool holds_wanted = wanted.size > 2 && memmem(name, strlen(name), wanted.data, wanted.size);

	if (distance > tolerance && !holds_wanted)
		return;
	for (unsigned i = 0; i < SUGGESTIONS && name; i++) {
		const char *other = suggestions->names[i];
		unsigned other_distance = suggestions->distances[i];

		if (other && !strcmp(other, name))
			return;
		if (other && other_distance <= distance)
			continue;
		suggestions->names[i] = name;
		suggestions->distances[i] = distance;
		name = other;
		distance = other_distance;
	}
}

const char *suggest_sentence(struct suggestions *suggestions)
{
	const char *const *names = suggestions->names;
	char *sentence = suggestions->sentence;
	size_t room = sizeof(suggestions->sentence);

	if (!names[0])
		return "";
	if (!names[1])
		snprintf(sentence, room, "; did you mean %s?", names[0]);
	else if (!names[2])
		snprintf(sentence, room, "; did you mean %s or %s?", names[0], names[1]);
	else
		snprintf(sentence, room, "; did you mean %s, %s or %s?", names[0], names[1],
			 names[2]);
	return sentence;
}
