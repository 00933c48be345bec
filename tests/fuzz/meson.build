# scripts/fuzz builds and runs these. Other builds only compile them, so that they stay in step.
foreach name, sources : {'chain': ['chain.c'], 'run': ['case.c', 'run.c']}
  build_target(
    'fuzz-' + name,
    sources,
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
    dependencies: [gpubox_dep, libm],
  )
endforeach
