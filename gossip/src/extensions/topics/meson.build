gossip_sources += files('topics.cpp')
