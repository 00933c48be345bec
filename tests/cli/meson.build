flip = shared_module('flip', 'flip.c',
                     dependencies: [gpubox_dep, cc.find_library('dl', required: false)])

env = pytest_env + {'GPUBOX_TEST_CLI': gpubox_cli.full_path(), 'GPUBOX_TEST_FLIP': flip.full_path()}
foreach variant, program : magick_programs
  env += {
    'GPUBOX_TEST_MAGICK': program.full_path(),
    'GPUBOX_TEST_MODULE': magick_modules[variant].full_path(),
  }
  break
endforeach

test(
  'cli',
  pytest_python,
  args: pytest_args + meson.current_source_dir(),
  env: env,
  protocol: 'tap',
  suite: 'cli',
  timeout: 600,
)
