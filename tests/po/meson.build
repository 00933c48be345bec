# Python cannot load a library that is built with ASan.
if find_program('xgettext', required: false).found() and not get_option('b_sanitize').contains('address')
  test(
    'translations',
    pytest_python,
    args: pytest_args + meson.current_source_dir(),
    env: pytest_env + {'GPUBOX_TEST_LIBRARY': gpubox_lib.full_path()},
    protocol: 'tap',
    suite: 'po',
    timeout: 120,
  )
endif
