# The GEGL operations, and the procedure plug-in for each version of GIMP. Both hosts search only
# their own folders, so these parts go there whatever the prefix is.

gimp_common = files('common/buffer_view.c', 'common/call.c', 'common/command.c',
                    'common/defaults.c', 'common/gpu.c', 'common/migrate.c', 'common/pipeline.c')
# Defines `gegl_module` if GEGL is found, and `gimp_plugins`, a program for each major version.
gimp_plugins = {}
unstarted = []

if get_option('gimp_user')
  user_dirs = run_command(
    'sh', '-c',
    'echo "${XDG_CONFIG_HOME:-$HOME/.config}"; echo "${XDG_DATA_HOME:-$HOME/.local/share}"; echo ~',
    check: true,
  ).stdout().split('\n')
endif

gegl = dependency('gegl-0.4', version: '>= 0.4.26', required: get_option('gegl'),
                  include_type: 'system')
if gegl.found()
  gegl_dir = (get_option('gimp_user') ? user_dirs[1] / 'gegl-0.4/plug-ins'
                                      : gegl.get_variable('pluginsdir'))
  gegl_module = shared_module(
    'gpubox-gegl',
    gimp_common + files('gegl/module.c', 'gegl/properties.c', 'gegl/render.c', 'gegl/status.c'),
    name_prefix: '',
    # GEGL unloads a module after registering it, but the types and a warm GPU must stay.
    link_args: '-Wl,-z,nodelete',
    dependencies: [gpubox_dep, gegl, libm],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: gegl_dir,
    install_rpath: library_rpath,
  )
  summary('GEGL', gegl_dir, section: 'Hosts')
endif

foreach major, oldest : {'2': '2.10.20', '3': '3.0.0'}
  gimpui = dependency('gimpui-@0@.0'.format(major), version: '>= ' + oldest,
                      required: get_option('gimp' + major), include_type: 'system')
  if not gimpui.found()
    continue
  endif

  series = major + '.' + gimpui.version().split('.')[1]
  # GIMP wants a plug-in in a folder of the same name.
  name = 'gpubox-gimp' + major
  if get_option('gimp_user')
    own_profile = run_command('printenv', 'GIMP@0@_DIRECTORY'.format(major), check: false)
    data_dir = (own_profile.returncode() == 0 ? user_dirs[2] / own_profile.stdout().strip()
                                              : user_dirs[0] / 'GIMP' / series)
    # GIMP carries the user's settings over from its previous version only if it makes this folder.
    if not import('fs').is_dir(data_dir)
      unstarted += 'GIMP @0@ has no profile in @1@ yet'.format(series, data_dir)
      continue
    endif
    plugin_dir = data_dir / 'plug-ins' / name
  else
    libgimp = dependency('gimp-@0@.0'.format(major))
    data_dir = libgimp.get_variable('gimpdatadir')
    plugin_dir = libgimp.get_variable('gimplibdir') / 'plug-ins' / name
  endif

  gimp_plugins += {
    major: executable(
      name,
      gimp_common + files('plug-in/controls.c', 'plug-in/findings.c', 'plug-in/form.c',
                          'plug-in/mask.c', 'plug-in/picture.c', 'plug-in/preview.c',
                          'plug-in/procedure.c', 'plug-in/run.c', 'plug-in/shapes.c',
                          'plug-in/target.c', 'plug-in/tile_writer.c', 'plug-in/view.c',
                          'plug-in/gimp@0@.c'.format(major)),
      dependencies: [gpubox_dep, gimpui, libm],
      install: true,
      install_dir: plugin_dir,
      install_rpath: library_rpath,
    ),
  }
  install_subdir('../icons', install_dir: plugin_dir)
  install_data('help/gimp-help.xml', '../docs/gimp.md', '../docs/filters.md',
               install_dir: plugin_dir / 'help/en')
  if major == '2'
    install_data('plug-in/gpubox-defaults.scm', install_dir: data_dir / 'scripts')
  endif
  summary('GIMP ' + series, plugin_dir, section: 'Hosts')
endforeach

foreach problem : unstarted
  advice = problem + '; start it once, and then install gpubox again'
  if gimp_plugins.keys().length() == 0
    error(advice)
  endif
  warning(advice)
endforeach

if gimp_plugins.keys().length() > 0
  install_subdir('examples', strip_directory: true, exclude_directories: '__pycache__',
                 install_dir: get_option('datadir') / 'doc/gpubox/examples')
endif
