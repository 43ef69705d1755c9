/* The options that say what to trace. The settings of each group are a `struct plan`. */
#pragma once

#include "cli/command.h"
#include "record/setup.h"

/*
 * -e -f -R -v -i --preset -p -l -g -n --module --max-graph-depth --func-stack -T -O -d -D -P -F -c
 * -M -b --subbuf-size -C --cmdlines-size -B. It also refuses trace-cmd's options that no command
 * here has, so a command lists its own groups first.
 */
extern const struct option_spec plan_options[];
/* -B, -a and -t, for commands that work on existing instances through setup_find(). */
extern const struct option_spec instance_options[];

/* Collects the command to run in `plan->command`. Set `operand_ends_options` with it. */
struct tl_error *take_operand_command(void *target, const char *argument);
/* For -B. */
struct tl_error *take_instance(void *target, const char *argument);
struct tl_error *take_no_operand(void *target, const char *argument);

/*
 * Fills a plan from the options that a host sent to an agent, which start at `words[0]`. A command
 * among them is an error, and options about the host's own files are passed over. Uses getopt.
 */
struct tl_error *plan_parse_words(struct plan *plan, size_t count, char *const *words);

/* Tells the user the notices that have gathered, and forgets them. */
void say_notices(struct setup *setup);
