runtime_sources += files(
  'directory.cpp',
  'machine.cpp',
  'process.cpp',
  'signal_board.cpp',
  'simulation.cpp',
  'sweep.cpp',
  'timeline.cpp',
  'world.cpp',
)
subdir('network')
