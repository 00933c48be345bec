family += ['pixelate.c', 'size.c']
family += ['resize.c', 'resize_pass.c', 'resize_cpu.c', 'resize.cu']
family += ['rotate.c', 'rotate_cpu.c', 'rotate.cu']
family += ['shrink.c', 'shrink_cpu.c', 'shrink_small_cpu.c', 'shrink.cu']
