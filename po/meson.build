# Without gettext's tools, gpubox is built in English only. `po/update` refreshes the catalogues.
catalogues = []
if find_program('msgfmt', required: false).found()
  catalogues = import('i18n').gettext('gpubox')[0]
endif
