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

test('chat-server', python, args: files('../programs/test_chat_server.py'), suite: 'programs',
     depends: chat_server, timeout: 300, env: {'SERVER': chat_server.full_path()})
test('tcp-proxy', python, args: files('../programs/test_tcp_proxy.py'), suite: 'programs',
     depends: tcp_proxy, timeout: 300, env: {'SERVER': tcp_proxy.full_path()})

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
