executable('udp-posix', 'udp.cpp', dependencies: [peer_dep, fmt_dep])
