family += ['deskew.c', 'skew.c']
family += ['page.c', 'sheet.c', 'sides.c']
family += ['threshold.c', 'binarize.c', 'blots.c']
