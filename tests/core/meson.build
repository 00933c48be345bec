harness_deps = [gpubox_dep, glib, libm, cc.find_library('dl', required: false)]
harness_include = include_directories('.', '../standin')

harness = static_library(
  'harness',
  'harness/alignment.c',
  'harness/averaging.c',
  'harness/check.c',
  'harness/examples.c',
  'harness/machine.c',
  'harness/picture.c',
  'harness/random.c',
  'harness/reference.c',
  'harness/run.c',
  'harness/steps.c',
  'harness/thirion.c',
  'harness/strip.c',
  include_directories: harness_include,
  dependencies: harness_deps,
)

list_examples = executable(
  'list-examples',
  'list-examples.c',
  include_directories: harness_include,
  link_with: harness,
  dependencies: harness_deps,
)

core_test_env = environment()
core_test_env.prepend('LD_LIBRARY_PATH', standin_dir)
if get_option('b_sanitize') != 'none'
  core_test_env.set('GPUBOX_TEST_SCALE', '0.2')
  # The leak checker guesses where a loaded library's thread-local block starts, and crashes when the
  # stand-in's happens to lie 16 bytes into a page.
  core_test_env.set('ASAN_OPTIONS', 'intercept_tls_get_addr=0')
  core_test_env.set('UBSAN_OPTIONS', 'halt_on_error=1:print_stacktrace=1')
endif

foreach path : [
  'chains',
  'content',
  'driver',
  'job',
  'large',
  'limits',
  'parser',
  'registry',
  'same-bytes',
  'settings',
  'stopping',
  'blur/box',
  'blur/convolve',
  'blur/gaussian',
  'blur/motion',
  'blur/unsharp',
  'blur/volume',
  'denoise/bilateral',
  'denoise/deconvolve',
  'denoise/denoise',
  'denoise/guided',
  'edges/edges',
  'hough/analyses',
  'lens/lens-blur',
  'page/threshold',
  'point/add',
  'point/clahe',
  'rank/median',
  'rank/shapes',
  'register/demons',
  'resample/resize',
  'resample/shrink',
  'resample/warp',
]
  name = path.split('/')[-1]
  suites = ['core'] + (path.contains('/') ? ['filters'] : [])
  test(
    name,
    executable(
      name + '-test',
      path + '.c',
      include_directories: harness_include,
      link_with: harness,
      dependencies: harness_deps,
    ),
    env: core_test_env,
    depends: standin_lib,
    protocol: 'tap',
    suite: suites + (name in ['large', 'stopping'] ? ['slow'] : []),
    timeout: 1200,
  )
endforeach

# One build's program records, and another's compares.
digests = executable(
  'digests-test',
  'digests.c',
  include_directories: harness_include,
  link_with: harness,
  dependencies: harness_deps,
)
if get_option('digests') != ''
  test('digests', digests, args: '--keep-going', protocol: 'tap', suite: 'core',
       env: {'GPUBOX_TEST_DIGESTS': get_option('digests')}, priority: 1, timeout: 1200)
endif
