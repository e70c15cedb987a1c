gossip_sources += files('ledger.cpp', 'messages.cpp', 'serf_node.cpp')
