net_sources += files('endpoint.cpp', 'serve.cpp', 'tcp.cpp')
