# The whole package is put together in the build folder, so PYTHONPATH=build/python imports it.
python = import('python').find_installation(required: python_option)
if not python.found()
  subdir_done()
endif
python_headers = python.dependency(version: '>= 3.10', required: python_option)
if not python_headers.found() or not compiler.has_header('Python.h', dependencies: python_headers, required: python_option)
  subdir_done()
endif

package_files = [
  '__init__.py',
  '_classes.py',
  '_display.py',
  '_errors.py',
  '_frames.py',
  '_native.pyi',
  '_options.py',
  '_schemas.py',
  '_tables.py',
  '_trace.py',
  'dask.py',
  'py.typed',
]
package_folder = python.get_install_dir(pure: false, subdir: 'tracelathe')
python.install_sources(package_files, pure: false, subdir: 'tracelathe')
foreach name : package_files
  custom_target(input: name, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'], build_by_default: true)
endforeach

# It holds the library's finished object. extension_module() knows the stable ABI only from Meson 1.3.
shared_module(
  '_native',
  native_sources,
  public_object,
  name_prefix: '',
  name_suffix: 'abi3.so',
  include_directories: public_includes,
  dependencies: [libraries, python_headers.partial_dependency(compile_args: true, includes: true).as_system()],
  link_args: '-Wl,--version-script=' + native_exports,
  link_depends: native_exports,
  install: true,
  install_dir: package_folder,
  install_tag: 'python-runtime',
)

# Meson takes Debian's layout of /usr for /usr/local too, but Python looks there under its version.
if package_folder == '/usr/local/lib/python3/dist-packages/tracelathe'
  install_symlink(
    'tracelathe',
    pointing_to: '../../python3/dist-packages/tracelathe',
    install_dir: 'lib/python@0@/dist-packages'.format(python.language_version()),
    install_tag: 'python-link',
  )
endif
