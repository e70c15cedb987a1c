project('server', 'cpp', default_options: ['cpp_std=c++20'])

executable('server', 'main.cpp',
           dependencies: [dependency('ringlet'), dependency('ringlet-net'),
                          dependency('ringlet-gossip')])
