gossip_tests += files('cluster_test.cpp', 'table_test.cpp')

aggregates_replay = executable('gossip-aggregates-replay', '../../fuzz/gossip_aggregates.cpp',
                               '../../fuzz/replay.cpp', dependencies: gossip_test_dep)
test('gossip aggregates fuzz corpus', aggregates_replay,
     args: meson.current_source_dir() / '../../fuzz/gossip_aggregates_corpus',
     suite: ['gossip', 'one-thread'])
