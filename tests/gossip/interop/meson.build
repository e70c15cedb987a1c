# Each of these needs a real peer, firewall or browser. './dev test' fetches them.
interop = {}

go = find_program('go', required: false)
go_path = '/usr/share/gocode'
if go.found() and import('fs').is_dir(go_path / 'src/github.com/hashicorp/memberlist')
  memberlist_peer = custom_target(
    'memberlist-peer',
    input: files('memberlist_peer/main.go', 'memberlist_peer/commands.go',
                 'memberlist_peer/member.go', 'memberlist_peer/output.go',
                 'memberlist_peer/transport.go'),
    output: 'memberlist-peer',
    command: [go, 'build', '-o', '@OUTPUT@', '@INPUT@'],
    env: {'CGO_ENABLED': '0', 'GO111MODULE': 'off', 'GOPATH': go_path,
          'GOCACHE': meson.current_build_dir() / 'cache'},
  )
  interop += {'memberlist': {'env': {'MEMBERLIST_PEER': memberlist_peer.full_path()},
                             'depends': memberlist_peer}}
endif

serf = find_program('serf', dirs: meson.project_build_root() / 'serf/usr/bin', required: false)
if serf.found()
  interop += {'serf': {'env': {'SERF': serf.full_path()}}}
endif

# The test is the first process of its own PID namespace, so nothing outlives it.
unshare = find_program('unshare', required: false)
isolate = ['--user', '--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc']
ip = find_program('ip', dirs: '/usr/sbin', required: false)
nft = find_program('nft', dirs: '/usr/sbin', required: false)
if unshare.found() and ip.found() and nft.found()
  if run_command(unshare, isolate, nft, 'list', 'ruleset', check: false).returncode() == 0
    interop += {'namespaces': {'env': {'IP': ip.full_path(), 'NFT': nft.full_path()},
                               'program': unshare, 'args': isolate + [python.full_path()]}}
  else
    warning('No test of real partitions: this system allows no user namespace with nftables')
  endif
endif

if is_variable('cluster_server')
  servers += {'cluster_server': {'programs': {'CLUSTER_SERVER': cluster_server,
                                              'GOSSIP_AGENT': gossip_agent},
                                 'env': {'PYTHONPATH': meson.current_source_dir()}}}
  chromium = find_program('chromium', required: false)
  if chromium.found()
    interop += {'chromium': {'env': {'CHROMIUM': chromium.full_path(),
                                     'CLUSTER_SERVER': cluster_server.full_path()},
                             'depends': cluster_server}}
  else
    warning('The page of cluster-server is not tested, because there is no chromium')
  endif
endif

if is_variable('gossip_agent')
  servers += {'gossip_agent': {'programs': {'GOSSIP_AGENT': gossip_agent},
                               'env': {'PYTHONPATH': meson.current_source_dir()}}}
  foreach name, peer : interop
    test('interop with ' + name, peer.get('program', python),
         args: [peer.get('args', []), files('test_@0@.py'.format(name))],
         env: peer['env'] + {'GOSSIP_AGENT': gossip_agent.full_path()},
         depends: [gossip_agent, peer.get('depends', [])], suite: 'interop', timeout: 300)
  endforeach
endif
