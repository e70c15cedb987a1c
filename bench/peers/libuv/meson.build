executable(
  'echo-libuv',
  'echo.cpp',
  dependencies: [peer_dep, dependency('libuv', include_type: 'system')],
)
