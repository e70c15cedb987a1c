executable('fib', 'fib.cpp', include_directories: '..', dependencies: [ringlet_dep, fmt_dep])
executable('slow-echo', 'slow_echo.cpp', dependencies: server_flags_dep)
