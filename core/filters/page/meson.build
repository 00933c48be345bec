family += ['deskew.c']
family += ['skew.c']
family += ['threshold.c']
