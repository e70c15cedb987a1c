gossip_tests += files('../support/cluster.cpp', 'failure_test.cpp', 'robustness_test.cpp',
                      'serf_test.cpp', 'usage_test.cpp')
