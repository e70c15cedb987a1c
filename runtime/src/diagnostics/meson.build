runtime_sources += files('metrics.cpp', 'prometheus.cpp')
