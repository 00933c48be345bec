# Defines `standin_lib`, and `standin_dir` to put on LD_LIBRARY_PATH.
subdir('standin')
subdir('core')
subdir('python')
subdir('detect')
subdir('magick')
subdir('cli')
subdir('gimp')
subdir('po')
