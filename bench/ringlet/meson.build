foreach name : ['fib', 'files', 'simulation', 'toolkit', 'udp']
  executable(name, name + '.cpp', include_directories: '..',
             dependencies: [ringlet_net_dep, fmt_dep])
endforeach
executable('busy-echo', 'busy_echo.cpp', dependencies: server_flags_dep)
executable('slow-echo', 'slow_echo.cpp', dependencies: server_flags_dep)
if has_gossip
  executable('push_sum', 'push_sum.cpp', include_directories: '..',
             dependencies: [ringlet_gossip_dep, fmt_dep])
  foreach name : ['peer', 'simulation']
    executable('gossip-' + name, 'gossip_@0@.cpp'.format(name), include_directories: '..',
               dependencies: [ringlet_gossip_dep, fmt_dep])
  endforeach
endif
if has_gossip and has_http and has_tls
  subdir('operations')
endif
