# Not every distribution ships a pkg-config file for Asio.
meson.get_compiler('cpp').has_header('asio.hpp', required: true)

asio_dep = declare_dependency(
  # Asio 1.22 looks for clang's coroutines only in their pre-standard form.
  compile_args: ['-DASIO_HAS_CO_AWAIT=1', '-DASIO_HAS_STD_COROUTINE=1'],
  dependencies: peer_dep,
)

executable('echo-asio', 'echo.cpp', dependencies: asio_dep)
executable('toolkit-asio', 'toolkit.cpp', dependencies: [mimalloc_dep, asio_dep, fmt_dep])
# The compile-time benchmark compiles this itself. Here it is for the linters.
executable('small-server-asio', 'small_server.cpp', dependencies: asio_dep, build_by_default: false)
