peer_dep = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: dependency('threads'),
)

subdir('asio')
subdir('go')
subdir('liburing')
subdir('libuv')
subdir('posix')
subdir('tbb')
subdir('tokio')
