net_sources += files()
