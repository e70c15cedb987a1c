gossip_sources += files('state.cpp')
