python_option = get_option('python').disable_auto_if(meson.is_cross_build())
native_exports = meson.current_source_dir() / 'native/exports.map'
native_sources = files(
  'native/cursor.c',
  'native/event.c',
  'native/messages.c',
  'native/module.c',
  'native/stream.c',
  'native/table.c',
  'native/trace.c',
)

subdir('tracelathe')
