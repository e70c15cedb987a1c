gossip_sources += files('port.cpp')
subdir('topics')
subdir('state')
subdir('aggregates')
