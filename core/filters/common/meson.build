family += ['wake.cu']
family += ['window.c']
