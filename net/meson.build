net_include = include_directories('include')

# Each part adds to these.
net_sources = []
net_dependencies = [ringlet_dep, fmt_dep]
net_args = []
subdir('src')
subdir('src/datagram')
subdir('src/tls')
subdir('src/http')

net_library = library(
  'ringlet-net',
  net_sources,
  include_directories: net_include,
  cpp_args: net_args,
  dependencies: net_dependencies,
  cpp_pch: '../runtime/pch/libraries.hpp',
  override_options: cpp20,
  kwargs: installed_library,
)

ringlet_net_dep = declare_dependency(
  include_directories: net_include,
  link_with: net_library,
  dependencies: ringlet_dep,
)
meson.override_dependency('ringlet-net', ringlet_net_dep)

install_subdir('include/ringlet', install_dir: get_option('includedir'))
pkgconfig.generate(net_library, description: 'Networking for ringlet', requires: runtime_library)
