# The parts of the agent, for every example that joins a cluster.
gossip_example_dep = dependency('nlohmann_json', required: gossip_wanted, include_type: 'system')
if gossip_example_dep.found()
  gossip_example_dep = declare_dependency(
    link_with: static_library(
      'gossip-example', 'commands.cpp', 'console.cpp', 'flags.cpp', 'membership.cpp', 'output.cpp',
      override_options: quickly_built,
      dependencies: [ringlet_gossip_dep, server_flags_dep, fmt_dep, gossip_example_dep]),
    dependencies: [ringlet_gossip_dep, server_flags_dep],
  )
endif
