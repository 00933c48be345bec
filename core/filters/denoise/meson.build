family += ['bilateral.c', 'bilateral_cpu.c', 'bilateral.cu']
