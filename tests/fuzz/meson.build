# `make fuzz` sets up a build with libFuzzer's instrumentation in every file. Other builds only
# know how to compile these, for clang-tidy.
is_fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')

foreach name : ['commands', 'messages', 'requests']
  executable(
    'fuzz_' + name,
    name + '.c',
    is_fuzzing and name == 'commands' ? cli_sources : [],
    c_args: is_fuzzing ? cli_arguments + ['-Dmain=program_main', '-Wno-missing-prototypes'] : [],
    dependencies: [record, server],
    link_args: '-fsanitize=fuzzer',
    build_by_default: is_fuzzing,
  )
endforeach
