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

# A whole `gpubox check` is slow on the stand-in driver, so it is a test of its own.
foreach name, selection : {'cli': 'not passes_every_filter', 'check': 'passes_every_filter'}
  test(
    name,
    pytest_python,
    args: pytest_args + ['-k', selection, meson.current_source_dir()],
    env: env,
    protocol: 'tap',
    suite: name == 'check' ? ['cli', 'slow'] : 'cli',
    priority: name == 'check' ? 1 : 0,
    timeout: 600,
  )
endforeach
