family += ['deskew.c', 'skew.c']
family += ['page.c', 'sheet.c', 'sides.c', 'outline.c', 'tiling.c']
family += ['threshold.c', 'binarize.c', 'blots.c', 'bold.c', 'rims.c', 'surround.c', 'writing.c']
