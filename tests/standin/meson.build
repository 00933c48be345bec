standin_dir = meson.current_build_dir()
standin_lib = []
# A library without kernels never loads a driver.
if not has_kernels
  subdir_done()
elif get_option('standin_dir') != ''
  standin_dir = get_option('standin_dir')
  assert(import('fs').is_file(standin_dir / 'libcuda.so.1'), 'standin_dir has no libcuda.so.1')
  subdir_done()
endif

add_languages('cpp', native: false)
cpp = meson.get_compiler('cpp')

standin_args = ['-ffp-contract=off', '-fno-math-errno', '-fno-strict-aliasing']
# `#pragma unroll` is nvcc's, and a shadow stack cannot follow a switch of fibres.
standin_args += cpp.get_supported_arguments('-Wno-unknown-pragmas', '-Wno-pass-failed')
if host_machine.cpu_family() == 'x86_64'
  standin_args += '-fcf-protection=none'
  # Otherwise each fmaf() in a kernel is a call into libm.
  has_fma = 'int main() { return !__builtin_cpu_supports("fma"); }'
  if not meson.is_cross_build() and cpp.run(has_fma, name: 'FMA').returncode() == 0
    standin_args += '-mfma'
  endif
endif

standin_include = include_directories('.', '../../core', '../../core/cuda')
standin_deps = [glib, dependency('threads')]

standin_driver = static_library(
  'standin-driver',
  'allocations.cpp',
  'call.cpp',
  'device.cpp',
  'fibre.cpp',
  'grid.cpp',
  'launch.cpp',
  'stream.cpp',
  fatbin_table,
  cpp_args: standin_args,
  include_directories: standin_include,
  dependencies: standin_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

standin_kernels = []
foreach name : kernel_modules
  standin_kernels += configure_file(
    input: 'kernel.cpp.in',
    output: name.replace('/', '-') + '.cpp',
    configuration: {'MODULE': name},
  )
endforeach

standin_lib = shared_library(
  'cuda',
  standin_kernels,
  soversion: '1',
  cpp_args: standin_args,
  include_directories: [standin_include, kernel_include],
  link_whole: standin_driver,
  dependencies: standin_deps,
  gnu_symbol_visibility: 'hidden',
  # Full optimisation of every kernel variant takes longer than it saves.
  override_options: get_option('optimization') == '3' ? ['optimization=2'] : [],
)

test(
  'standin',
  executable(
    'test-standin',
    'test-standin.cpp',
    cpp_args: standin_args,
    include_directories: standin_include,
    link_whole: standin_driver,
    dependencies: standin_deps,
  ),
  protocol: 'tap',
  suite: 'standin',
)
