# `gpubox run` with each variant of ImageMagick, whose own command gives the right answers.

mishaps = shared_module('mishaps', 'mishaps.c', override_options: ['b_sanitize=none'],
                        dependencies: cc.find_library('dl', required: false))

foreach variant, program : magick_programs
  # Names, links and signals do not depend on the type of samples.
  has_twin = variant.endswith('HDRI') and variant.replace('HDRI', '') in magick_programs
  test(
    'run-' + variant,
    pytest_python,
    args: pytest_args + [meson.current_source_dir() / (has_twin ? 'test_pictures.py' : '')],
    env: pytest_env + {
      'GPUBOX_TEST_CLI': gpubox_cli.full_path(),
      'GPUBOX_TEST_MAGICK': program.full_path(),
      'GPUBOX_TEST_MISHAPS': mishaps.full_path(),
      'GPUBOX_TEST_MODULE': magick_modules[variant].full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../magick',
    },
    depends: [gpubox_cli, mishaps, run_programs[variant]],
    protocol: 'tap',
    suite: 'run',
    timeout: 600,
  )
endforeach
