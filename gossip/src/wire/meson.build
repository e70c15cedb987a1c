gossip_sources += files('msgpack_map.cpp')
