family += ['aperture_cpu.c', 'aperture_design.c', 'aperture_pass.c', 'aperture.cu']
family += ['bloom_cpu.c', 'bloom.cu']
family += ['lens_blur.c']
