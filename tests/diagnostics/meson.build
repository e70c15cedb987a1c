suites += {'diagnostics': files('log_test.cpp', 'metrics_test.cpp')}
