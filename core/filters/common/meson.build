family += ['wake.cu']
family += ['colour.c', 'geometry.c', 'kernel.c', 'kernel_names.c', 'window.c']
