api_sources = files(run_command(list_sources, '.', check: true).stdout().split())

public_includes = include_directories('../../include')

api_library = static_library(
  'api',
  api_sources,
  include_directories: ['..', public_includes],
  dependencies: libraries,
)

# Both libraries are made from one object, in which the interface is linked with what it needs of
# the core. So link-time optimisation runs once for the two, and the archive too hides all else.
# clang would add its sanitizers' run-time code in spite of -nostdlib.
partial_link = ['-r', '-nostdlib', '-fno-sanitize=all', '-Wl,--force-group-allocation']
if get_option('b_lto') and compiler.get_id() == 'gcc'
  partial_link += ['-fPIC', '-flinker-output=nolto-rel']
endif

combined = executable(
  'combined',
  name_suffix: 'o',
  objects: api_library.extract_all_objects(recursive: false),
  link_args: partial_link + [core_library.full_path(), '-liberty'],
  link_depends: core_library,
  build_by_default: false,
)

public_object = custom_target(
  input: combined,
  output: 'tracelathe.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=tl_*', '@INPUT@', '@OUTPUT@'],
)

version_script = meson.current_source_dir() / 'libtracelathe.map'

shared_tracelathe = shared_library(
  'tracelathe',
  public_object,
  dependencies: libraries,
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
)

static_tracelathe = static_library('tracelathe', public_object, install: true)

install_headers('../../include/tracelathe/arrow.h', '../../include/tracelathe/tracelathe.h', subdir: 'tracelathe')

import('pkgconfig').generate(
  name: 'tracelathe',
  description: 'Reads Linux traces: trace.dat, perf.data, CTF and ftrace text',
  libraries: ['-L${libdir}', '-ltracelathe'],
  libraries_private: ['-pthread', '-ldl', '-lm', '-lzstd', '-lz', '-ldeflate', '-llzma', '-ljson-c', '-ldw', '-lelf', '-lseccomp'],
)
