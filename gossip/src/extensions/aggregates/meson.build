gossip_sources += files('aggregates.cpp', 'entries.cpp', 'link.cpp', 'push_sum.cpp', 'table.cpp')
