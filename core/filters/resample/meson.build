family += ['rotate.c', 'rotate_cpu.c', 'rotate.cu']
family += ['shrink.c', 'shrink_cpu.c', 'shrink_small_cpu.c', 'shrink.cu']
