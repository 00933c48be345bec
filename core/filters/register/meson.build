family += ['align.c', 'corners.c', 'motion.c', 'patches.c', 'search.c']
family += ['demons.c', 'demons_analysis.c', 'demons_cpu.c', 'demons_ops.c', 'demons.cu']
family += ['flow.c', 'misfit.c', 'multiscale.c', 'pyramid.c', 'retry.c', 'tones.c']
family += ['stack.c', 'merge_cpu.c', 'merge.cu']
