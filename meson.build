project(
  'tracelathe',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true', 'b_lto=true'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DTRACELATHE_VERSION="@0@"'.format(meson.project_version()),
  compiler.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    # Tables and option structures leave their usual members zero.
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

# Traces may have dates after 2038.
if compiler.sizeof('time_t', prefix: '#include <time.h>') < 8
  add_project_arguments('-D_TIME_BITS=64', '-DLIBRARIES_HAVE_SHORT_TIME', language: 'c')
endif

# Older releases of libdeflate have no pkg-config file.
libraries = [
  dependency('threads'),
  dependency('libzstd'),
  dependency('zlib'),
  # Loaded only when a file needs it.
  dependency('libarchive').partial_dependency(compile_args: true, includes: true),
  compiler.find_library('dl', required: false),
  dependency('libseccomp'),
  # Loaded only for a query.
  dependency('sqlite3', version: '>= 3.38').partial_dependency(compile_args: true, includes: true),
  dependency('json-c', version: '>= 0.15'),
  compiler.find_library('deflate', has_headers: 'libdeflate.h'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  compiler.find_library('iberty'),
  # Where the processor has no instruction for rounding.
  compiler.find_library('m', required: false),
]

list_sources = find_program('scripts/sources')

subdir('viewer')
subdir('src')

docs_folder = get_option('prefix') / get_option('datadir') / 'doc/tracelathe'
cli_arguments = ['-DTRACELATHE_DOCS="@0@"'.format(docs_folder)]
tracelathe = executable(
  'tracelathe',
  cli_sources,
  c_args: cli_arguments,
  dependencies: [record, server],
  install: true,
  install_tag: 'bin',
)

subdir('docs')
subdir('python')
subdir('tests/unit')
subdir('tests/fuzz')
