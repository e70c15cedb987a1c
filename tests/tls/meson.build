suites += {'tls': files('certificates.cpp', 'handshake_test.cpp', 'stream_test.cpp')}

# The tests make their certificates with it.
test_support_dep = declare_dependency(dependencies: [test_support_dep, openssl_dep])

tls_peer = executable('tls-peer', 'peer.cpp', dependencies: ringlet_net_dep)
servers += {'tls': {'programs': {'TLS_PEER': tls_peer}}}
