# What CMake's find_package(ringlet) reads. Making it needs no CMake.
libdir = get_option('prefix') / get_option('libdir')
includedir = get_option('prefix') / get_option('includedir')

components = ['net']
foreach name, is_built : {'tls': has_tls, 'http': has_http, 'gossip': has_gossip}
  components += is_built ? [name] : []
endforeach

foreach name : ['ringlet-config.cmake', 'ringlet-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'libdir': libdir,
      'includedir': includedir,
      'type': get_option('default_library') == 'static' ? 'STATIC' : 'SHARED',
      'components': ' '.join(components),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/ringlet',
  )
endforeach
