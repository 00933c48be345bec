# A family may include only those before it; scripts/check_includes.py reads this list.
families = ['common', 'point', 'blur', 'lens', 'rank', 'denoise', 'resample', 'edges', 'hough', 'page', 'register']

filter_sources = files('options.c', 'planner.c', 'registry.c')
cpu_pass_sources = files('../cpu/rows.c')
kernel_modules = []

# Each family lists its files. Those named *_cpu.c are compiled once for each instruction set, and
# the .cu files lie in kernels/FAMILY.
foreach name : families
  family = []
  subdir(name)
  foreach file : family
    if file.endswith('.cu')
      kernel_modules += name / file.split('.')[0]
    elif file.endswith('_cpu.c')
      cpu_pass_sources += files(name / file)
    else
      filter_sources += files(name / file)
    endif
  endforeach
endforeach
