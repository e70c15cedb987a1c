net_include = include_directories('include')

net_library = library(
  'ringlet-net',
  files('src/endpoint.cpp', 'src/serve.cpp', 'src/tcp.cpp'),
  include_directories: net_include,
  dependencies: ringlet_dep,
  override_options: cpp20,
  version: meson.project_version(),
  install: true,
)

ringlet_net_dep = declare_dependency(
  include_directories: net_include,
  link_with: net_library,
  dependencies: ringlet_dep,
)
meson.override_dependency('ringlet-net', ringlet_net_dep)

install_subdir('include/ringlet', install_dir: get_option('includedir'))
pkgconfig.generate(net_library, description: 'Networking for ringlet', requires: runtime_library)
