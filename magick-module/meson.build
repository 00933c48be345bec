# One module for each variant of ImageMagick that pkg-config knows, such as 7.Q16HDRI.
#
# A host looks for gpubox.la in its filter folder, and loads the library that it names. In the
# build tree that folder is magick-module/VARIANT.

magick_sources = files('animation.c', 'colourspace.c', 'damage.c', 'escapes.c', 'fieldfile.c',
                       'fields.c', 'formats.c', 'host.c', 'levels.c', 'list.c', 'monitor.c',
                       'numbers.c', 'picture.c', 'rows.c', 'run.c', 'settings.c', 'tifffile.c')
magick_sources += files('attributes.c', 'canvas.c')
magick_sources += files('png/deflate.c', 'png/idat.c', 'png/model.c', 'png/rows.c', 'png/stock.c',
                        'png/survey.c', 'png/writer.c')
# These deal with ImageMagick's commands, and the others only with images.
module_sources = files('call.c', 'command.c', 'depth.c', 'inputs.c', 'module.c', 'mogrify.c',
                       'overwrite.c', 'png/setup.c')
magick_modules = {}
magick_cores = {}
# All but module_sources, which `gpubox run` links too.
magick_shared = {}
# The host takes the name as it was typed. module.c has an entry point for each of these.
magick_spellings = ['gpubox', 'GPUBOX', 'Gpubox']
openmp = dependency('openmp', required: false)

foreach major : ['6', '7']
  feature = get_option('magick' + major)
  found = false
  foreach quantum : feature.disabled() ? [] : ['Q8', 'Q8HDRI', 'Q16', 'Q16HDRI']
    variant = major + '.' + quantum
    magick = dependency('MagickCore-' + variant, method: 'pkg-config', required: false,
                        include_type: 'system')
    if not magick.found()
      continue
    endif
    found = true

    if get_option('magick_dir') != ''
      filter_dir = get_option('magick_dir') / variant
    else
      filter_dir = (magick.get_variable('libdir') / 'ImageMagick-' + magick.version() /
                    'modules-' + quantum / 'filters')
    endif

    name = 'gpubox-' + variant
    shared_args = ['-DGPUBOX_MAGICK=' + major]
    shared_deps = [gpubox_dep, magick, openmp, libm, dependency('libtiff-4', version: '>=4.5')]
    shared_deps += [dependency('libdeflate'), dependency('zlib')]
    shared = declare_dependency(
      link_with: static_library(
        'magick-' + variant,
        magick_sources + files('pixels' + major + '.c'),
        c_args: shared_args,
        dependencies: shared_deps,
        gnu_symbol_visibility: 'hidden',
        pic: true,
      ),
      compile_args: shared_args,
      include_directories: include_directories('..'),
      dependencies: shared_deps,
    )
    module = shared_module(
      name,
      module_sources,
      name_prefix: '',
      # The host unloads a filter after each call, which would start CUDA again for every file.
      link_args: '-Wl,-z,nodelete',
      dependencies: shared,
      gnu_symbol_visibility: 'hidden',
      install: true,
      install_dir: filter_dir,
      install_rpath: library_rpath,
    )
    pointer = configure_file(input: 'gpubox.la.in', output: name + '.la',
                             configuration: {'library': name + '.so'})
    foreach spelling : magick_spellings
      install_data(pointer, rename: spelling + '.la', install_dir: filter_dir)
    endforeach
    folder = custom_target(
      variant,
      input: 'gpubox.la.in',
      output: variant,
      command: ['sh', '-ec',
                'mkdir -p "$2"; for s in $4; do sed "s|@library@|$3|" "$1" >"$2/$s.la"; done', '-',
                '@INPUT@', '@OUTPUT@', '../' + name + '.so', ' '.join(magick_spellings)],
      depends: module,
      build_by_default: true,
    )
    magick_modules += {variant: folder}
    magick_cores += {variant: magick}
    magick_shared += {variant: shared}
    summary('ImageMagick ' + variant, filter_dir, section: 'Hosts')
  endforeach

  if feature.enabled() and not found
    error('pkg-config finds no Q8 or Q16 MagickCore of ImageMagick ' + major +
          '; install its development package, such as libmagickcore-dev')
  endif
endforeach
