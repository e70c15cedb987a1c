suites += {
  'net': files(
    'buffered_test.cpp',
    'cancellation_test.cpp',
    'endpoint_test.cpp',
    'isolation_test.cpp',
    'names_test.cpp',
    'select_test.cpp',
    'serve_test.cpp',
    'tcp_test.cpp',
    'unix_test.cpp',
  ),
}

servers += {
  'chat_server': {'programs': {'SERVER': chat_server}},
  'kv_server': {'programs': {'SERVER': kv_server}},
  'tcp_proxy': {'programs': {'SERVER': tcp_proxy}},
}

if cpp.get_id() == 'clang' and not sanitized
  fuzzing = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  executable(
    'framing-fuzzer',
    # The library's own copies of the last two would give the fuzzer no coverage to steer by.
    files('framing_fuzzer.cpp', '../../net/src/frame_format.cpp', '../../net/src/read_buffer.cpp'),
    cpp_args: fuzzing,
    link_args: fuzzing,
    dependencies: ringlet_net_dep,
    build_by_default: false,
  )
endif
