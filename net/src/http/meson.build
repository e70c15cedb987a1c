has_http = cpp.has_header('boost/beast/http/basic_parser.hpp', required: get_option('http'))

http_internals = include_directories('.')

if has_http
  net_sources += files(
    'body_decoder.cpp',
    'conditions.cpp',
    'connection.cpp',
    'date.cpp',
    'files.cpp',
    'head_parser.cpp',
    'intake.cpp',
    'outlet.cpp',
    'output_buffer.cpp',
    'request.cpp',
    'request_reader.cpp',
    'response.cpp',
    'router.cpp',
    'server.cpp',
    'shared_read.cpp',
    'status.cpp',
    'watchdog.cpp',
  )
  net_args += '-DRINGLET_HTTP_OVER_TLS=@0@'.format(has_tls.to_int())
endif
