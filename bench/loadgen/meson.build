loadgen = executable(
  'loadgen',
  'generator.cpp',
  'main.cpp',
  'options.cpp',
  'process_usage.cpp',
  'report.cpp',
  'traffic.cpp',
  include_directories: include_directories('..'),
  override_options: quickly_built,
  dependencies: [uring_dep, fmt_dep, cli11_dep],
)
