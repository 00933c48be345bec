gpubox_cli = executable(
  'gpubox',
  'check.c',
  'info.c',
  'main.c',
  'reference.c',
  dependencies: [gpubox_dep, libm],
  install: true,
  install_rpath: library_rpath,
)

install_man('gpubox.1')
