sim_sources = files('hosts_test.cpp', 'network_test.cpp', 'world_test.cpp')
if has_http
  sim_sources += files('http_test.cpp')
endif
suites += {'sim': sim_sources}

test('simulate', python, args: files('../programs/test_simulate.py'),
     suite: ['programs', 'one-thread'],
     depends: simulate, env: {'SIMULATE': simulate.full_path()})
