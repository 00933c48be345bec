opencv_python = import('python').find_installation(modules: ['cv2', 'pytest'], required: false)
if not opencv_python.found()
  warning('Python lacks OpenCV or pytest, so what the filters find goes untested')
# Python cannot load a library that is built with ASan.
elif not get_option('b_sanitize').contains('address')
  env = pytest_env + {
    'GPUBOX_TEST_LIBRARY': gpubox_lib.full_path(),
    'PYTHONPATH': meson.current_source_dir() / '../bench',
  }
  if has_kernels
    env += {'LD_LIBRARY_PATH': standin_dir}
  endif
  test(
    'detect',
    opencv_python,
    args: pytest_args + meson.current_source_dir(),
    env: env,
    depends: [gpubox_lib, standin_lib],
    protocol: 'tap',
    suite: 'detect',
    timeout: 600,
  )
endif
