# The same suite runs against each variant of ImageMagick that has a module.

magick_programs = {}
foreach variant, folder : magick_modules
  major = variant.split('.')[0]
  quantum = variant.split('.')[1]
  tool = major == '7' ? 'magick' : 'convert'
  program = find_program('@0@-im@1@.@2@'.format(tool, major, quantum.to_lower()), tool,
                         required: false)
  banner = program.found() ? run_command(program, '-version', check: false).stdout() : ''
  if not (banner.contains('ImageMagick ' + major) and
          banner.contains(' ' + quantum.replace('HDRI', '')) and
          banner.contains('HDRI') == quantum.endswith('HDRI'))
    warning('No program on the PATH is ImageMagick ' + variant + ', so its module goes untested')
    continue
  endif
  magick_programs += {variant: program}

  embedder = executable('embedder-' + variant, 'embedder.c', c_args: '-DGPUBOX_MAGICK=' + major,
                        dependencies: magick_cores[variant])

  env = pytest_env + {
    'GPUBOX_TEST_EMBEDDER': embedder.full_path(),
    'GPUBOX_TEST_EXAMPLES': list_examples.full_path(),
    'GPUBOX_TEST_MAGICK': program.full_path(),
    'GPUBOX_TEST_MODULE': folder.full_path(),
    'GPUBOX_TEST_MAGICK_DIR': get_option('magick_dir'),
  }
  twin = variant.endswith('HDRI') ? variant.replace('HDRI', '') : variant + 'HDRI'
  if twin in magick_modules
    env += {'GPUBOX_TEST_OTHER_MODULE': magick_modules[twin].full_path()}
  endif

  # Text and paths do not depend on the type of samples, and sanitizers make each process slow.
  left_out = []
  if twin in magick_programs
    left_out += ['chains', 'fields']
    if get_option('b_sanitize') != 'none'
      left_out += ['alignment', 'animations', 'builtins', 'defaults', 'embedded', 'failures', 'files',
                   'findings', 'fitting', 'folders', 'mogrify', 'options', 'shrink', 'sweep']
    endif
  endif
  ignored = []
  foreach name : left_out
    ignored += ['--ignore', meson.current_source_dir() / 'test_@0@.py'.format(name)]
  endforeach

  test(
    'magick-' + variant,
    pytest_python,
    args: pytest_args + ignored + meson.current_source_dir(),
    env: env,
    depends: [embedder, list_examples],
    protocol: 'tap',
    suite: 'magick',
    timeout: 600,
  )
endforeach
