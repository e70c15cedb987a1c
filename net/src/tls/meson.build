openssl_dep = dependency('openssl', version: '>=3.0', required: get_option('tls'),
                         include_type: 'system')
has_tls = openssl_dep.found()
