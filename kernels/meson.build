# Each file is a module of its own, which the driver loads only when a chain needs it.
kernel_include = include_directories('..')

fatbin_dir = get_option('fatbin_dir')
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc',
                    required: fatbin_dir == '' ? get_option('cuda') : false)
gpu_archs = []
fatbins = []
origin = 'none: CPU only, since nvcc is missing or disabled'
if fatbin_dir != ''
  origin = 'from ' + fatbin_dir
  gpu_archs = import('fs').read(fatbin_dir / 'archs.txt').split()
  foreach name : kernel_modules
    fatbins += files(fatbin_dir / name.replace('/', '-') + '.fatbin')
  endforeach
elif nvcc.found()
  gpu_archs = get_option('gpu_archs')
  if gpu_archs.length() == 0
    # Machine code also runs on the later minor versions of its generation, so the first of each
    # is enough. The kernels need the byte products of 6.1.
    generations = []
    foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
      arch = code.substring(3).to_int()
      if arch >= 61 and (arch / 10) not in generations
        generations += arch / 10
        gpu_archs += arch.to_string()
      endif
    endforeach
  endif

  origin = 'for ' + ', '.join(gpu_archs)
  nvcc_args = ['-fatbin', '-std=c++17', '--fmad=false', '-Xfatbin=-compress-all']
  nvcc_args += ['-I', meson.project_source_root()]
  nvcc_args += '-Wno-deprecated-gpu-targets' # CUDA 12 warns of 6.1 and 7.0
  if get_option('werror')
    nvcc_args += ['-Werror', 'all-warnings']
  endif
  newest = 0
  foreach arch : gpu_archs
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
    newest = arch.to_int() > newest ? arch.to_int() : newest
  endforeach
  nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(newest)

  foreach name : kernel_modules
    fatbins += custom_target(
      input: name + '.cu',
      output: name.replace('/', '-') + '.fatbin',
      depfile: name.replace('/', '-') + '.d',
      command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'],
    )
  endforeach
endif

configure_file(output: 'archs.txt', command: ['echo', gpu_archs], capture: true)
fatbin_table = custom_target(
  output: 'fatbins.c',
  command: [find_program('embed.py'), '@OUTPUT@', ','.join(gpu_archs + ['0']), fatbins],
)

has_kernels = fatbins.length() > 0
summary('CUDA kernels', origin)
