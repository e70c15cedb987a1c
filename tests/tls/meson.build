suites += {'tls': files('certificates.cpp', 'handshake_test.cpp', 'stream_test.cpp')}

# The tests make their certificates with it.
test_support_dep = declare_dependency(dependencies: [test_support_dep, openssl_dep])

tls_peer = executable('tls-peer', 'peer.cpp', dependencies: ringlet_net_dep)
test('tls with openssl and curl', python, args: files('../programs/test_tls.py'),
     suite: 'programs', depends: tls_peer, timeout: 300, env: {'TLS_PEER': tls_peer.full_path()})
