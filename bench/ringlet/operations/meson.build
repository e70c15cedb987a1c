executable(
  'operations',
  ['channels.cpp', 'gossip.cpp', 'http.cpp', 'main.cpp', 'sockets.cpp', 'system.cpp', 'tasks.cpp',
   'tls.cpp'],
  include_directories: '../..',
  dependencies: [ringlet_gossip_dep, fmt_dep],
)
