gossip_tests += files('../support/cluster.cpp', 'failure_test.cpp')
gossip_tests += files('serf_test.cpp')
