executable('echo-liburing', 'echo.cpp', dependencies: [peer_dep, uring_dep])
