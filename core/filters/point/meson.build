family += ['add.c']
family += ['compare.c', 'compare_cpu.c', 'compare.cu']
family += ['light.c']
family += ['point.c', 'point_cpu.c', 'point.cu']
