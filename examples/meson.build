server_flags_dep = declare_dependency(
  link_with: static_library('server-flags', 'server_flags.cpp', override_options: quickly_built,
                            dependencies: [ringlet_net_dep, cli11_dep, fmt_dep]),
  include_directories: '.',
  dependencies: ringlet_net_dep,
)

echo_server = executable('echo-server', 'echo_server.cpp', dependencies: server_flags_dep)
chat_server = executable('chat-server', 'chat_server.cpp', dependencies: server_flags_dep)
tcp_proxy = executable('tcp-proxy', 'tcp_proxy.cpp', dependencies: server_flags_dep)
kv_server = executable('kv-server', 'kv/commands.cpp', 'kv/kv_server.cpp', 'kv/parser.cpp',
                       'kv/requests.cpp', 'kv/store.cpp', dependencies: server_flags_dep)
simulate = executable('simulate', 'simulate.cpp', override_options: quickly_built,
                      dependencies: [ringlet_net_dep, cli11_dep, fmt_dep])

if has_http
  http_admin = static_library('http-admin', 'http/admin.cpp', dependencies: ringlet_net_dep)
  http_server = executable('http-server', 'http/http_server.cpp',
                           link_with: http_admin, dependencies: server_flags_dep,
                           cpp_args: '-DHAS_TLS=@0@'.format(has_tls.to_int()))
endif
if has_gossip
  subdir('gossip')
  if gossip_example_dep.found()
    gossip_agent = executable('gossip-agent', 'gossip/agent.cpp', dependencies: gossip_example_dep)
    if has_http
      subdir('cluster')
      cluster_server = executable('cluster-server', cluster_sources, link_with: http_admin,
                                  dependencies: [gossip_example_dep, fmt_dep])
    endif
  endif
endif
