gossip_tests += files('../support/cluster.cpp', 'failure_test.cpp')
