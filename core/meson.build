public_include = include_directories('include')
core_include = [include_directories('.'), public_include, kernel_include]

# The CPU's passes, once for each instruction set. They are always optimised, since vectors that
# are not inlined make a debug build too slow to test; but only lightly there and under
# sanitizers, since unrolled loops take minutes to compile.
is_quick = get_option('b_sanitize') != 'none' or get_option('optimization') == '0'
pass_optimization = is_quick ? '1' : '3'
cpu_pass_sources = files(
  'cpu/bilateral.c',
  'cpu/box.c',
  'cpu/box_quads.c',
  'cpu/box_small.c',
  'cpu/compare.c',
  'cpu/convolve.c',
  'cpu/demons.c',
  'cpu/fir.c',
  'cpu/grow.c',
  'cpu/histogram.c',
  'cpu/hough.c',
  'cpu/keys.c',
  'cpu/mean.c',
  'cpu/network.c',
  'cpu/ops.c',
  'cpu/paint.c',
  'cpu/point.c',
  'cpu/rank.c',
  'cpu/rank_small.c',
  'cpu/ridge.c',
  'cpu/rotate.c',
  'cpu/rows.c',
  'cpu/shrink.c',
  'cpu/shrink_small.c',
  'cpu/sobel.c',
  'cpu/squares.c',
  'cpu/total.c',
)
square_networks = custom_target(
  output: 'square_networks.h',
  command: [find_program('cpu/squares.py'), '@OUTPUT@'],
)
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
    square_networks,
    c_args: flags + ['-DGPUBOX_ISA=' + isa, '-fno-trapping-math'],
    override_options: ['optimization=' + pass_optimization],
    include_directories: core_include,
    dependencies: glib,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

core_sources = files(
  'cpu/backend.c',
  'cpu/isa.c',
  'cpu/selection.c',
  'cuda/backend.c',
  'cuda/device.c',
  'cuda/driver.c',
  'cuda/lane.c',
  'cuda/launch.c',
  'cuda/launch_box.c',
  'cuda/launch_demons.c',
  'cuda/launch_edges.c',
  'cuda/launch_float.c',
  'cuda/launch_op.c',
  'cuda/launch_rank.c',
  'cuda/pieces.c',
  'cuda/rivals.c',
  'cuda/roster.c',
  'cuda/transfer.c',
  'chain/chain.c',
  'run/choice.c',
  'run/executor.c',
  'run/groups.c',
  'chain/filter.c',
  'chain/help.c',
  'plan/image.c',
  'run/job.c',
  'run/layout.c',
  'base/base.c',
  'chain/mistakes.c',
  'run/load.c',
  'chain/param.c',
  'chain/parse.c',
  'plan/plan.c',
  'base/pool.c',
  'run/run.c',
  'run/settings.c',
  'plan/span.c',
  'run/stack.c',
  'plan/analysis.c',
  'base/text.c',
  'plan/tiling.c',
  'chain/words.c',
  'filters/add.c',
  'filters/bessel.c',
  'filters/bilateral.c',
  'filters/blur.c',
  'filters/box.c',
  'filters/canny.c',
  'filters/demons.c',
  'filters/deskew.c',
  'filters/discrete.c',
  'filters/drawing.c',
  'filters/gaussian.c',
  'filters/hough_circles.c',
  'filters/hough_lines.c',
  'filters/median.c',
  'filters/registry.c',
  'filters/ridges.c',
  'filters/shrink.c',
  'filters/sobel.c',
  'filters/threshold.c',
  'filters/unsharp.c',
  'filters/window.c',
  'surveys/accumulator.c',
  'surveys/align.c',
  'surveys/circles.c',
  'surveys/demons.c',
  'surveys/edges.c',
  'surveys/flow.c',
  'surveys/lines.c',
  'surveys/pyramid.c',
  'surveys/records.c',
  'surveys/skew.c',
  'surveys/strip.c',
  'surveys/tones.c',
  'surveys/trace.c',
)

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
  soversion: 0, # whatever the version, since old programs keep working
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
