# Defines `pytest_python`, `pytest_args` and `pytest_env`, with which a pytest suite becomes a
# meson test whose protocol is TAP.

pytest_python = import('python').find_installation(modules: ['numpy', 'pytest'], required: false,
                                                   disabler: true)
if is_disabler(pytest_python)
  warning('Python lacks pytest or numpy, so the hosts and the command go untested')
endif

pytest_args = ['-B', '-m', 'pytest', '--tap', '-q']

# Plug-ins that happen to be installed must not change what the suites do.
pytest_env = {'PYTEST_DISABLE_PLUGIN_AUTOLOAD': '1'}
if has_kernels
  pytest_env += {'GPUBOX_TEST_STANDIN': standin_dir}
endif
# A host that is built without ASan can load our code only if ASan's library comes first.
if get_option('b_sanitize').contains('address')
  runtime = 'libasan.so'
  if cc.get_id() == 'clang'
    runtime = 'libclang_rt.asan-' + host_machine.cpu_family() + '.so'
  endif
  found = run_command(cc.cmd_array(), '-print-file-name=' + runtime, check: true)
  pytest_env += {'GPUBOX_TEST_PRELOAD': found.stdout().strip()}
endif
