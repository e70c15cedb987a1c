executable(
  'fib-tbb',
  'fib.cpp',
  dependencies: [mimalloc_dep, peer_dep, fmt_dep, dependency('tbb', include_type: 'system')],
)
