runtime_sources += files('timeline.cpp')
subdir('network')
