gossip_tests += files('format_test.cpp', 'hostile_test.cpp')

wire_replay = executable('gossip-wire-replay', '../../fuzz/gossip_wire.cpp',
                         '../../fuzz/replay.cpp', dependencies: gossip_test_dep)
test('gossip fuzz corpus', wire_replay,
     args: meson.current_source_dir() / '../../fuzz/gossip_corpus',
     suite: ['gossip', 'one-thread'])
