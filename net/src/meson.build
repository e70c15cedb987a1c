net_sources += files(
  'connect.cpp',
  'endpoint.cpp',
  'error.cpp',
  'frame_format.cpp',
  'host_port.cpp',
  'read_buffer.cpp',
  'resolve.cpp',
  'serve.cpp',
  'socket_file.cpp',
  'tcp.cpp',
  'unix.cpp',
  'write_buffer.cpp',
)
