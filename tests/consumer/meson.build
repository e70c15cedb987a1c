# A user's project. It finds ringlet installed, or through a subprojects/ringlet.wrap.
project('consumer', 'cpp', default_options: ['cpp_std=c++20'])

test('consumer', executable('consumer', 'main.cpp',
                            dependencies: [dependency('ringlet'), dependency('ringlet-net'),
                                           dependency('ringlet-gossip')]))
