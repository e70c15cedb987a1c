# Not every distribution ships a pkg-config file for Asio.
meson.get_compiler('cpp').has_header('asio.hpp', required: true)

executable(
  'echo-asio',
  'echo.cpp',
  # Asio 1.22 looks for clang's coroutines only in their pre-standard form.
  cpp_args: ['-DASIO_HAS_CO_AWAIT=1', '-DASIO_HAS_STD_COROUTINE=1'],
  dependencies: peer_dep,
)
