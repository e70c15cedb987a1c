net_sources += files('messages.cpp', 'udp.cpp')
