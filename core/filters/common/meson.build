family += ['wake.cu']
family += ['colour.c', 'geometry.c', 'gray.c', 'kernel.c', 'kernel_names.c', 'window.c']
