gossip_sources += files('aggregates.cpp')
