project(
  'gpubox',
  'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')

# Equal bytes on every back end need each rounding to be where the source puts it.
add_project_arguments(
  '-ffp-contract=off',
  '-fno-math-errno',
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="gpubox"',
  cc.get_supported_arguments('-Wshadow', '-Wformat=2', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

only_avx2 = get_option('only_avx2') and host_machine.cpu_family() == 'x86_64'
if only_avx2
  add_project_arguments('-DGPUBOX_ONLY_AVX2', language: 'c')
endif

glib = dependency('glib-2.0', version: '>= 2.68')
libm = cc.find_library('m', required: false)

# Hosts load our parts from their own folders, and those must find the library under any prefix.
library_rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')
meson.add_install_script('scripts/refresh-linker-cache')

subdir('core/filters')
subdir('kernels')
subdir('core')
subdir('magick-module')
subdir('core/cli/run')
subdir('gimp-plugin')
subdir('po')

if get_option('tests')
  subdir('tests')
endif
if get_option('tests') or get_option('fuzz')
  subdir('tests/fuzz')
endif
