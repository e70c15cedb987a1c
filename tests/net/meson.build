suites += {
  'net': files(
    'cancellation_test.cpp',
    'endpoint_test.cpp',
    'isolation_test.cpp',
    'select_test.cpp',
    'serve_test.cpp',
    'tcp_test.cpp',
  ),
}
