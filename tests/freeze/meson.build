test(
  'freeze',
  pytest_python,
  args: pytest_args + [meson.current_source_dir()],
  env: pytest_env + {'GPUBOX_TEST_BUILD': meson.project_build_root()},
  depends: [gpubox_cli, executable('describe', 'describe.c', dependencies: [gpubox_dep, libm])],
  protocol: 'tap',
  suite: 'freeze',
  timeout: 600,
)
