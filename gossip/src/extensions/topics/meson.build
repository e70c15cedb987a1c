gossip_sources += files('frame.cpp', 'topics.cpp', 'tree.cpp', 'upkeep.cpp')
