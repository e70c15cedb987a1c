suites += {
  'io': files(
    'driver_choice_test.cpp',
    'file_test.cpp',
    'process_test.cpp',
    'readiness_test.cpp',
    'udp_test.cpp',
  ),
}
