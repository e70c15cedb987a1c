suites += {'diagnostics': files('dump_test.cpp', 'log_test.cpp', 'metrics_test.cpp')}
