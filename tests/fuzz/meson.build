# `make fuzz` sets up a build with libFuzzer's instrumentation in every file.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable(
    'fuzz_commands',
    'commands.c',
    cli_sources,
    c_args: ['-Dmain=program_main', '-Wno-missing-prototypes'],
    dependencies: core,
    link_args: '-fsanitize=fuzzer',
  )
endif
