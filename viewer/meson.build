# esbuild drops the types without checking them, so a build needs no npm; `make lint` checks them.
esbuild = find_program('esbuild', required: get_option('viewer'))
if not esbuild.found()
  subdir_done()
endif

page_sources = files(run_command(list_sources, 'src', 'style', check: true).stdout().split(), 'tsconfig.json')

bundle = [esbuild, '@INPUT@', '--bundle', '--log-level=warning', '--outfile=@OUTPUT@']
# Files and build targets. Each is served under its own name, and index.html also as the page.
page_files = [
  files('icon.svg', 'index.html'),
  custom_target(
    input: 'src/main.ts',
    output: 'page.js',
    depend_files: page_sources,
    command: [bundle, '--format=esm', '--target=es2022'],
  ),
  custom_target(
    input: 'style/page.css',
    output: 'page.css',
    depend_files: page_sources,
    command: bundle,
  ),
]
