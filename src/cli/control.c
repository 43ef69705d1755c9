#include "cli/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define COPY_SIZE (16 * KIB)

static struct tl_error *apply(struct control *control)
{
	struct tl_error *error = NULL;

	if (control->prepare)
		TRY(control->prepare(control));
	if (control->is_done)
		return NULL;
	TRY(setup_find(&control->setup, &control->plan));
	vector_each(instance, &control->setup.instances)
		error = error_first(error, control->step(control, instance));
	return error;
}

enum exit_status control_run(const struct invocation *invocation, struct control *control)
{
	const struct option_group groups[] = {
		{ "Instances", control->instance_options, &control->plan },
		{ "Options", control->options, control },
	};
	struct command_line line = { groups, control->options ? 2 : 1, take_no_operand };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	control->out = &invocation->out;
	if (!error && !helped)
		error = apply(control);
	say_notices(&control->setup);
	setup_free(&control->setup);
	plan_free(&control->plan);
	return conclude(error);
}

const struct option_spec one_instance[] = {
	{ 'B', NULL, "NAME", "this instance instead of the top one", take_instance },
	{ 0 },
};

struct tl_error *take_cpu_number(void *target, const char *argument)
{
	if (!*argument || argument[strspn(argument, "0123456789")])
		return error_usage("'%s' is not the number of a CPU", argument);
	return take_string(target, argument);
}

struct tl_error *control_locate(const struct control *control, const struct tracing_dir *dir,
				const char *file, char path[PATH_MAX])
{
	if (!tracing_has(dir, file))
		return error_failed("this kernel has no %s in %s", file, dir->path);
	if (!control->cpu) {
		tracing_path(dir, file, path);
		return NULL;
	}
	snprintf(path, PATH_MAX, "%s/per_cpu/cpu%s/%s", dir->path, control->cpu, file);
	return tracing_has(dir, path) ? NULL : error_failed("there is no CPU %s", control->cpu);
}

/* A piece at a time, as a buffer may be huge and a pipe has no end. */
struct tl_error *control_print(const struct control *control, const struct tracing_dir *dir,
			       const char *file)
{
	struct tl_error *error = NULL;
	char path[PATH_MAX], bytes[COPY_SIZE];
	ssize_t count = 0;
	int fd;

	TRY(control_locate(control, dir, file, path));
	if (control->names_file) {
		TRY(sink_write(control->out, span_of(path)));
		TRY(sink_write(control->out, SPAN("\n")));
	}
	TRY(tracing_open(dir, path, O_RDONLY, &fd));
	while (!error && (count = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof(bytes)))) > 0)
		error = sink_write(control->out, (struct span){ bytes, (size_t)count });
	if (count < 0)
		error = error_system("cannot read %s", path);
	close(fd);
	return error;
}
