tbb_deps = [mimalloc_dep, peer_dep, fmt_dep, dependency('tbb', include_type: 'system')]

executable('fib-tbb', 'fib.cpp', dependencies: tbb_deps)
executable('toolkit-tbb', 'toolkit.cpp', dependencies: tbb_deps)
