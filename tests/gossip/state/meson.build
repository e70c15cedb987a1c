gossip_tests += files('cluster_test.cpp', 'store_test.cpp')

state_replay = executable('gossip-state-replay', '../../fuzz/gossip_state.cpp',
                          '../../fuzz/replay.cpp', dependencies: gossip_test_dep)
test('gossip state fuzz corpus', state_replay,
     args: meson.current_source_dir() / '../../fuzz/gossip_state_corpus',
     suite: ['gossip', 'one-thread'])
