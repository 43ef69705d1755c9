# Building the program needs no cmocka. `make test` installs it, and has Meson look again.
cmocka = dependency('cmocka', method: 'pkg-config', required: false)

if cmocka.found()
  topics = ['digits', 'kallsyms', 'merge', 'roles', 'series', 'span', 'tables', 'text', 'window']
  foreach topic : topics + (compiler.has_type('__int128_t') ? ['wide'] : [])
    program = executable(
      'test_' + topic,
      'test_' + topic + '.c',
      dependencies: [core, cmocka],
      build_by_default: false,
    )
    test(topic, program, timeout: 300)
  endforeach
  if has_viewer
    gate = executable('test_gate', 'test_gate.c', dependencies: [server, cmocka], build_by_default: false)
    test('gate', gate)
  endif
  agent = executable('test_agent', 'test_agent.c', dependencies: [record, cmocka], build_by_default: false)
  test('agent', agent)
endif
