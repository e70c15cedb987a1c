gossip_sources += files(
  'connection.cpp',
  'datagrams.cpp',
  'engine.cpp',
  'exchanges.cpp',
  'joining.cpp',
  'member_table.cpp',
  'membership.cpp',
  'node.cpp',
  'options.cpp',
  'probing.cpp',
  'retransmit_queue.cpp',
  'roster.cpp',
)
