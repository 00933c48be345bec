# Drives each GIMP that the plug-in is built for. GIMP and its other plug-ins all load the GEGL
# module, and none of them is built with ASan, so a sanitized build leaves this out.
if get_option('b_sanitize').contains('address')
  subdir_done()
endif

env = pytest_env + {
  'GPUBOX_TEST_LIBRARY': gpubox_lib.full_path(),
  'GPUBOX_TEST_BUILD': meson.project_build_root(),
}
if gegl.found()
  env += {'GPUBOX_TEST_GEGL': gegl_module.full_path()}
endif

foreach major, plugin : gimp_plugins
  pause = shared_module(
    'pause' + major,
    'counters.c',
    'pause.c',
    name_prefix: '',
    dependencies: [
      dependency('gimp-@0@.0'.format(major), include_type: 'system')
        .partial_dependency(compile_args: true, includes: true),
      cc.find_library('dl', required: false),
      dependency('threads'),
    ],
  )
  gimp_env = env + {
    'GPUBOX_TEST_GIMP': major,
    'GPUBOX_TEST_PLUGIN': plugin.full_path(),
    'GPUBOX_TEST_PAUSE': pause.full_path(),
  }
  test(
    'gimp' + major,
    pytest_python,
    args: pytest_args + meson.current_source_dir(),
    env: gimp_env,
    depends: pause,
    protocol: 'tap',
    suite: 'gimp',
    priority: 2, # the longest starts first
    timeout: 900,
  )
  if major == '3' and gegl.found()
    run_target('gimp-release-xcf', command: [pytest_python, '-B', files('make_release_xcf.py')],
               env: gimp_env, depends: [plugin, gegl_module])
  endif
endforeach
