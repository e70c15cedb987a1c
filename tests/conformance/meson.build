suites += {'conformance': files('ports_test.cpp', 'tcp_test.cpp', 'udp_test.cpp')}
