counts_mimalloc = mimalloc_dep.found() and get_option('default_library') == 'static'
soak_peer = executable(
  'soak-peer',
  files('clients.cpp', 'cluster.cpp', 'heap.cpp', 'peer.cpp', 'servers.cpp'),
  cpp_args: ['-DSOAK_SANITIZED=@0@'.format(sanitized.to_int()),
             '-DSOAK_MIMALLOC=@0@'.format(counts_mimalloc.to_int())],
  link_args: counts_mimalloc ? ['-Wl,--wrap=mi_malloc,--wrap=mi_free'] : [],
  override_options: quickly_built,
  dependencies: [ringlet_gossip_dep, openssl_dep, mimalloc_dep],
)

foreach mode : ['work-stealing', 'leader-followers']
  test('soak in ' + mode, python, depends: soak_peer, suite: 'soak', timeout: 600,
       args: [files('soak.py'), '--build', meson.project_build_root(), '--mode', mode,
              '--seconds', '4', '--seed', '1'])
endforeach
