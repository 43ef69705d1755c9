install_subdir('.', install_dir: docs_folder, strip_directory: true, exclude_files: ['meson.build', 'libtracelathe.3'], install_tag: 'doc')
install_man('libtracelathe.3')

# The program writes its own man pages and completion.
if not meson.can_run_host_binaries()
  message('Leaving out the man pages and shell completion: the cross file has no exe_wrapper.')
  subdir_done()
endif

custom_target(
  output: 'man1',
  command: [tracelathe, 'manual', '@OUTPUT@'],
  install: true,
  install_dir: get_option('mandir'),
  install_tag: 'man',
)

# Debian's zsh looks in site-functions only below /usr/local.
is_debian = import('fs').exists('/etc/debian_version')
zsh_folder = is_debian and get_option('prefix') == '/usr' ? 'vendor-completions' : 'site-functions'
completions = {
  'bash': ['tracelathe', 'bash-completion/completions'],
  'zsh': ['_tracelathe', 'zsh' / zsh_folder],
  'fish': ['tracelathe.fish', 'fish/vendor_completions.d'],
}
foreach shell, place : completions
  custom_target(
    'completion-' + shell,
    output: place[0],
    command: [tracelathe, 'completion', shell],
    capture: true,
    install: true,
    install_dir: get_option('datadir') / place[1],
    install_tag: 'doc',
  )
endforeach
