family += ['bitplane.cu']
family += ['bleed.c', 'bleed_cpu.c', 'bleed.cu']
family += ['chords.c', 'chords_cpu.c', 'chords.cu', 'extremum.c', 'morphology.c']
family += ['histogram_cpu.c', 'histogram.cu']
family += ['keys_cpu.c']
family += ['median.c']
family += ['network_cpu.c', 'network.cu']
family += ['quantize.cu']
family += ['rank_cpu.c', 'rank_pass.c', 'rank_small_cpu.c']
family += ['selection.c']
family += ['squares_cpu.c']

cpu_pass_sources += custom_target(
  output: 'square_networks.h',
  command: [find_program('squares.py'), '@OUTPUT@'],
)
