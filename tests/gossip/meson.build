gossip_test_dep = declare_dependency(dependencies: ringlet_gossip_dep,
                                     include_directories: gossip_internals)

# Each folder adds to these.
gossip_tests = []
subdir('wire')
subdir('membership')
subdir('topics')
subdir('state')
subdir('aggregates')
subdir('interop')

suites += {'gossip': gossip_tests}
suite_dependencies += {'gossip': gossip_test_dep}
