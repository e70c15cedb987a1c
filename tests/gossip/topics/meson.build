gossip_tests += files('broadcast_test.cpp')

topics_replay = executable('gossip-topics-replay', '../../fuzz/gossip_topics.cpp',
                           '../../fuzz/replay.cpp', dependencies: gossip_test_dep)
test('gossip topics fuzz corpus', topics_replay,
     args: meson.current_source_dir() / '../../fuzz/gossip_topics_corpus',
     suite: ['gossip', 'one-thread'])
