gossip_wanted = get_option('gossip')
gossip_dependencies = [
  dependency('libcrypto', version: '>=3.0', required: gossip_wanted, include_type: 'system'),
  dependency('zlib', required: gossip_wanted, include_type: 'system'),
]
# Meson does not find Debian's msgpack-cxx by name.
if not cpp.has_header('msgpack.hpp', args: '-DMSGPACK_NO_BOOST')
  gossip_dependencies += dependency('msgpack-cxx', required: gossip_wanted, include_type: 'system')
endif
has_gossip = true
foreach each : gossip_dependencies
  has_gossip = has_gossip and each.found()
endforeach
if not has_gossip
  subdir_done()
endif

gossip_include = include_directories('include')
gossip_internals = include_directories('src')

# Each part adds to these.
gossip_sources = files('src/error.cpp')
subdir('src/wire')
subdir('src/membership')
subdir('src/extensions')
subdir('src/serf')

gossip_library = library(
  'ringlet-gossip',
  gossip_sources,
  include_directories: [gossip_include, gossip_internals],
  cpp_args: '-DMSGPACK_NO_BOOST',
  dependencies: gossip_dependencies + [ringlet_net_dep, fmt_dep],
  cpp_pch: '../runtime/pch/libraries.hpp',
  override_options: cpp20,
  kwargs: installed_library,
)

ringlet_gossip_dep = declare_dependency(
  include_directories: gossip_include,
  link_with: gossip_library,
  dependencies: ringlet_net_dep,
)
meson.override_dependency('ringlet-gossip', ringlet_gossip_dep)

install_subdir('include/ringlet', install_dir: get_option('includedir'))
pkgconfig.generate(gossip_library, description: 'Gossip for ringlet', requires: net_library)
