gossip_sources += files()
