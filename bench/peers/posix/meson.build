executable('udp-posix', 'udp.cpp', dependencies: [peer_dep, fmt_dep])
executable('gossip-pings', 'gossip_pings.cpp', dependencies: peer_dep)
if has_tls
  executable('operations-posix', 'operations.cpp', dependencies: [peer_dep, fmt_dep, openssl_dep])
endif
