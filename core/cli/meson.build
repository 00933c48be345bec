gpubox_cli = executable(
  'gpubox',
  'check.c',
  'info.c',
  'main.c',
  'reference.c',
  dependencies: [gpubox_dep, libm],
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)
