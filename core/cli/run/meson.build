# The program behind `gpubox run`, for each variant of ImageMagick. It shares the module's code.

run_programs = {}
foreach variant, shared : magick_shared
  run_programs += {
    variant: executable(
      'gpubox-run-' + variant,
      '../options.c',
      'budget.c',
      'coder.c',
      'convert.c',
      'files.c',
      'formats.c',
      'main.c',
      'metadata.c',
      'origin.c',
      'progress.c',
      'publish.c',
      'results.c',
      'stamp.c',
      'usage.c',
      'worklist.c',
      dependencies: shared,
      install: true,
      install_dir: run_dir,
      install_rpath: library_rpath,
    ),
  }
endforeach
