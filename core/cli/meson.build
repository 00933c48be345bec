# Where the programs of `gpubox run` go, and the way there from `gpubox`.
run_dir = get_option('libexecdir') / 'gpubox'
way_up = ''
foreach part : get_option('bindir').split('/')
  way_up += '../'
endforeach

gpubox_cli = executable(
  'gpubox',
  'check.c',
  'trial.c',
  'info.c',
  'launch.c',
  'main.c',
  'options.c',
  'reference.c',
  c_args: '-DGPUBOX_RUN_FOLDER="@0@"'.format(way_up / run_dir),
  dependencies: [gpubox_dep, libm],
  install: true,
  install_rpath: library_rpath,
)

install_man('gpubox.1')
