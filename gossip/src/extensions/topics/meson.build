gossip_sources += files('frame.cpp', 'readers.cpp', 'topics.cpp', 'tree.cpp')
