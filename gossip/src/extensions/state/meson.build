gossip_sources += files('codec.cpp', 'state.cpp', 'store.cpp', 'transfers.cpp')
