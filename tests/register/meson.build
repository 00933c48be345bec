# Python cannot load a library that is built with ASan.
if opencv_python.found() and not get_option('b_sanitize').contains('address')
  test(
    'register',
    opencv_python,
    args: pytest_args + meson.current_source_dir(),
    env: pytest_env + {
      'GPUBOX_TEST_LIBRARY': gpubox_lib.full_path(),
      'PYTHONPATH': meson.current_source_dir() / '../bench',
    },
    depends: gpubox_lib,
    protocol: 'tap',
    suite: ['register', 'slow'],
    timeout: 600,
  )
endif
