# The parser with a registry of its own, for what no real filter needs to have.
test(
  'grammar',
  executable(
    'grammar-test',
    'grammar.c',
    '../../core/filters/common/colour.c',
    '../../core/filters/common/kernel.c',
    '../../core/filters/common/kernel_names.c',
    '../../core/filters/options.c',
    objects: gpubox_lib.extract_objects(
      'base/base.c',
      'base/text.c',
      'chain/arguments.c',
      'chain/chain.c',
      'chain/filter.c',
      'chain/help.c',
      'chain/mistakes.c',
      'chain/param.c',
      'chain/parse.c',
      'chain/words.c',
    ),
    include_directories: core_include,
    dependencies: [gpubox_dep, libm, dependency('threads')],
  ),
  protocol: 'tap',
  suite: 'core',
)
