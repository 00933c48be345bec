family += ['wake.cu']
family += ['geometry.c', 'window.c']
