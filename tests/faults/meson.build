if not has_kernels
  subdir_done()
endif

fault_include = [harness_include, include_directories('../core')]
trial = static_library(
  'trial',
  'trial.c',
  include_directories: fault_include,
  dependencies: harness_deps,
)

# Builds that leave out the slow tests still try a sample of the failing calls.
foreach name : ['calls', 'cancel', 'device-memory', 'growth', 'hand-over', 'host-memory',
                'small-gpu', 'threads']
  program = executable(
    name + '-test',
    name + '.c',
    include_directories: fault_include,
    link_with: [trial, harness],
    dependencies: harness_deps,
  )
  common = {'depends': standin_lib, 'protocol': 'tap', 'timeout': 1200}
  if name == 'calls'
    test('every-call', program, env: core_test_env, suite: ['faults', 'slow'], kwargs: common)
  endif
  test(name, program, args: name == 'calls' ? '--sample' : [], env: core_test_env, suite: 'faults',
       kwargs: common)
endforeach

test(
  'auto',
  executable('auto-test', 'auto.c', '../../core/cuda/speed.c', include_directories: core_include,
             dependencies: [glib, libm]),
  protocol: 'tap',
  suite: 'faults',
)

# A whole second build would take minutes. This one has the core and one instruction set; the other
# sets and the stand-in are the ordinary build's.
if get_option('thread_sanitizer')
  race_test = executable(
    'races-test',
    'threads.c',
    'trial.c',
    core_sources,
    cpu_pass_sources,
    fatbin_table,
    c_args: core_args + ['-fsanitize=thread', '-g1', '-DGPUBOX_ISA=baseline'],
    link_args: '-fsanitize=thread',
    override_options: ['optimization=1', 'werror=false'],
    include_directories: [core_include, fault_include],
    objects: harness.extract_objects('harness/examples.c', 'harness/machine.c',
                                     'harness/picture.c', 'harness/random.c'),
    link_with: cpu_passes,
    dependencies: [glib, libm, dependency('threads'), cc.find_library('dl', required: false)],
  )
  race_env = environment({'TSAN_OPTIONS': 'halt_on_error=1', 'G_SLICE': 'always-malloc'})
  race_env.prepend('LD_LIBRARY_PATH', standin_dir)
  test('races', race_test, env: race_env, depends: standin_lib, protocol: 'tap', suite: 'faults',
       timeout: 1200)
endif
