runtime_sources += files(
  'address.cpp',
  'descriptor_table.cpp',
  'link_table.cpp',
  'network.cpp',
  'node.cpp',
  'socket.cpp',
  'socket_layer.cpp',
  'socket_options.cpp',
  'tcp_connection.cpp',
  'tcp_socket.cpp',
  'udp_socket.cpp',
)
