loadgen = executable(
  'loadgen',
  'generator.cpp',
  'main.cpp',
  'options.cpp',
  'process_usage.cpp',
  'report.cpp',
  'traffic.cpp',
  include_directories: include_directories('..'),
  dependencies: [uring_dep, fmt_dep, cli11_dep],
)
