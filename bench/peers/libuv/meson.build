libuv_dep = dependency('libuv', include_type: 'system')
executable('echo-libuv', 'echo.cpp', dependencies: [peer_dep, libuv_dep])
executable('files-libuv', 'files.cpp', dependencies: [peer_dep, libuv_dep, fmt_dep])
