core_folders = ['base', 'model', 'tracepoint', 'symbols', 'formats', 'engine', 'output', 'analysis', 'sql', 'index']
core_sources = files(run_command(list_sources, core_folders, check: true).stdout().split())
record_sources = files(run_command(list_sources, 'record', check: true).stdout().split())
server_sources = files(run_command(list_sources, 'server', check: true).stdout().split())

cli_sources = []
foreach name : run_command(list_sources, 'cli', check: true).stdout().split()
  if name not in ['cli/browser.c', 'cli/view.c', 'cli/view_absent.c']
    cli_sources += files(name)
  endif
endforeach

core_library = static_library('core', core_sources, dependencies: libraries)
core = declare_dependency(
  link_with: core_library,
  include_directories: '.',
  dependencies: libraries,
)

subdir('api')

# Loaded only by the commands that trace. Without it, they say so.
tracefs = dependency('libtracefs', version: '>= 1.3', required: get_option('record'))
record = declare_dependency(
  link_with: static_library(
    'record',
    record_sources,
    c_args: tracefs.found() ? ['-DHAVE_LIBTRACEFS'] : [],
    dependencies: [core, tracefs.partial_dependency(compile_args: true, includes: true)],
  ),
  dependencies: core,
)

# Loaded only by `view`.
microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: get_option('viewer'))
has_viewer = esbuild.found() and microhttpd.found()
if has_viewer
  assets = custom_target(
    input: page_files,
    output: 'assets.c',
    command: [find_program('python3'), files('../scripts/embed.py'), '@OUTPUT@', '@INPUT@'],
  )
  headers = microhttpd.partial_dependency(compile_args: true, includes: true)
  server = declare_dependency(
    link_with: static_library('server', server_sources, assets, dependencies: [core, headers]),
    dependencies: core,
  )
  cli_sources += files('cli/browser.c', 'cli/view.c')
else
  if not get_option('viewer').disabled()
    warning('Building without `view`, which needs esbuild and libmicrohttpd.')
  endif
  server = core
  cli_sources += files('cli/view_absent.c')
endif
