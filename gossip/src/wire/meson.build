gossip_sources += files(
  'address.cpp',
  'cipher.cpp',
  'compression.cpp',
  'decode.cpp',
  'encode.cpp',
  'envelope.cpp',
  'key.cpp',
  'lzw.cpp',
  'message_scanner.cpp',
  'msgpack_map.cpp',
  'stream_reader.cpp',
)
