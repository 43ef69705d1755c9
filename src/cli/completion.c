/* tracelathe completion. The scripts know no command or option: they ask complete.c. */
#include "cli/command.h"

/* bash makes a word of the = in --name=value. */
static const char bash[] =
	"_tracelathe() {\n"
	"	local kind word words=() current=$2\n"
	"	for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
	"		[[ $word = = ]] || words+=(\"$word\")\n"
	"	done\n"
	"	COMPREPLY=()\n"
	"	{\n"
	"		read -r kind\n"
	"		while read -r word _; do COMPREPLY+=(\"$word\"); done\n"
	"	} < <(\"${1/#\\~/$HOME}\" complete \"${words[@]}\" \"$current\" 2>/dev/null)\n"
	"	case $kind in\n"
	"	files) compopt -o default ;;\n"
	"	folders) compopt -o dirnames ;;\n"
	"	programs)\n"
	"		compopt -o default\n"
	"		mapfile -t COMPREPLY < <([[ $current = */* ]] || compgen -c -- "
	"\"$current\")\n"
	"		;;\n"
	"	esac\n"
	"}\n"
	"complete -F _tracelathe tracelathe\n";

/* It works both as a file in $fpath and when it is sourced. */
static const char zsh[] =
	"#compdef tracelathe\n"
	"_tracelathe() {\n"
	"	local -a lines offers\n"
	"	local program=${(Q)words[1]} failed=1\n"
	"	lines=(\"${(@f)$(${program/#\\~/$HOME} complete \"${(@Q)words[2,CURRENT-1]}\" \\\n"
	"		\"$PREFIX\" 2>/dev/null)}\")\n"
	"	offers=(${${${${lines[2,-1]}//:/\\\\:}%$'\\t'}/$'\\t'/:})\n"
	"	compset -P 1 '--[^=]#='\n"
	"	_describe argument offers && failed=0\n"
	"	case $lines[1] in\n"
	"	files) _files && failed=0 ;;\n"
	"	folders) _files -/ && failed=0 ;;\n"
	"	programs) _command_names -e && failed=0 ;;\n"
	"	esac\n"
	"	return failed\n"
	"}\n"
	"if [[ $funcstack[1] = _tracelathe ]]; then\n"
	"	_tracelathe \"$@\"\n"
	"else\n"
	"	compdef _tracelathe tracelathe\n"
	"fi\n";

static const char fish[] =
	"function __tracelathe_complete\n"
	"	set -l words (commandline -opc)\n"
	"	set -l word (commandline -ct)\n"
	"	set -l program (string replace -r '^~' $HOME -- $words[1])\n"
	"	set -l lines ($program complete $words[2..] \"$word\" 2>/dev/null)\n"
	"	set -l option (string match -r -- '^--[^=]*=' \"$word\")\n"
	"	set -l value (string replace -r -- '^--[^=]*=' '' \"$word\")\n"
	"	switch \"$lines[1]\"\n"
	"		case files\n"
	"			set -a lines (__fish_complete_path \"$value\")\n"
	"		case folders\n"
	"			set -a lines (__fish_complete_directories \"$value\")\n"
	"		case programs\n"
	"			set -a lines (complete -C \"$value\")\n"
	"	end\n"
	"	string join \\n -- \"$option\"$lines[2..]\n"
	"end\n"
	"complete -c tracelathe -f -a '(__tracelathe_complete)'\n";

static struct tl_error *take_shell(void *target, const char *argument)
{
	const char **script = target;

	if (*script)
		return error_usage("completion takes only one shell");
	*script = !strcmp(argument, "bash") ? bash :
		  !strcmp(argument, "zsh")  ? zsh :
		  !strcmp(argument, "fish") ? fish :
					      NULL;
	return *script ? NULL : error_usage("'%s' is not bash, zsh or fish", argument);
}

static enum exit_status run(const struct invocation *invocation)
{
	const char *script = NULL;
	const struct command_line line = { .take_operand = take_shell,
					   .operand_target = (void *)&script };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = script ? sink_write(&invocation->out, span_of(script)) :
				 error_usage("completion needs a shell: bash, zsh or fish");
	return conclude(error);
}

const struct command completion_command = {
	.name = "completion",
	.summary = "Print the script with which bash, zsh or fish completes these commands",
	.description =
		"The script completes commands, options, their values and file names. It asks the\n"
		"program each time, so it stays right after an upgrade. The Debian package and\n"
		"'make install' put it where the shells find it; otherwise load it in the shell's\n"
		"start-up file, in zsh after compinit.\n",
	.operands = "SHELL",
	.choices = "bash zsh fish",
	.examples = "  source <(tracelathe completion bash)\n"
		    "  tracelathe completion fish >~/.config/fish/completions/tracelathe.fish\n",
	.see_also = "install.md",
	.run = run,
};
