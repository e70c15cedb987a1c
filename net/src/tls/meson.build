openssl_dep = dependency('openssl', version: '>=3.0', required: get_option('tls'),
                         include_type: 'system')
has_tls = openssl_dep.found()
if has_tls
  net_sources += files('connection.cpp', 'context.cpp', 'engine.cpp', 'error.cpp', 'pem.cpp')
  net_dependencies += openssl_dep
endif
