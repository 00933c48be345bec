public_include = include_directories('include')
core_include = [include_directories('.'), public_include, kernel_include]

# The CPU's passes, once for each instruction set. They are always optimised, since vectors that
# are not inlined make a debug build too slow to test; but only lightly there and under
# sanitizers, since unrolled loops take minutes to compile.
is_quick = get_option('b_sanitize') != 'none' or get_option('optimization') in ['0', '1']
pass_optimization = is_quick ? '1' : '3'
isas = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  isas += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma', '-mbmi2'],
  }
  if only_avx2
    isas = {'avx2': isas['avx2']}
  endif
endif
cpu_passes = []
foreach isa, flags : isas
  cpu_passes += static_library(
    'passes-' + isa,
    cpu_pass_sources,
    c_args: flags + ['-DGPUBOX_ISA=' + isa, '-fno-trapping-math'],
    override_options: ['optimization=' + pass_optimization],
    include_directories: core_include,
    dependencies: glib,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

core_sources = filter_sources
foreach folder, names : {
  'base': ['base', 'pool', 'text'],
  'chain': ['arguments', 'chain', 'filter', 'help', 'mistakes', 'param', 'parse', 'words'],
  'plan': ['analysis', 'content', 'gray', 'image', 'memo', 'plan', 'span', 'tiling'],
  'cpu': ['backend', 'isa'],
  'cuda': ['backend', 'device', 'devices', 'driver', 'launch', 'pieces', 'speed', 'stream',
           'transfer'],
  'run': ['auto', 'data_range', 'executor', 'fit', 'groups', 'inspect', 'job', 'job_regions',
          'layout', 'run', 'settings',
          'stack', 'workload'],
}
  foreach name : names
    core_sources += files(folder / name + '.c')
  endforeach
endforeach

core_args = [
  '-DGPUBOX_VERSION="@0@"'.format(meson.project_version()),
  '-DGPUBOX_LOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
]

gpubox_lib = shared_library(
  'gpubox',
  core_sources,
  fatbin_table,
  c_args: core_args,
  # Hosts unload their modules, but our threads and the GPU's state must outlive that.
  link_args: '-Wl,-z,nodelete',
  link_with: cpu_passes,
  include_directories: core_include,
  dependencies: [glib, libm, dependency('threads'), cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

gpubox_dep = declare_dependency(
  link_with: gpubox_lib,
  include_directories: public_include,
  dependencies: glib,
)

install_headers('include/gpubox/gpubox.h', subdir: 'gpubox')
import('pkgconfig').generate(
  gpubox_lib,
  description: 'Image filters that give the same bytes on a GPU and on the CPU',
  requires: glib,
)

subdir('cli')
