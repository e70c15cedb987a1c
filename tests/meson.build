test_support_dep = declare_dependency(
  include_directories: '.',
  dependencies: [ringlet_net_dep, dependency('catch2', include_type: 'system')],
)
test_support = static_library(
  'test-support',
  files('support/main.cpp', 'support/runtime.cpp', 'support/sockets.cpp'),
  dependencies: test_support_dep,
  override_options: ['optimization=0'],  # Most of it is Catch2's main.
)

python = find_program('python3')

# Each folder adds to these: Catch2 sources, and scripts in programs/ that drive a server.
suites = {}
suite_dependencies = {}
servers = {
  'echo_server': {'programs': {'ECHO_SERVER': echo_server, 'LOADGEN': loadgen}},
}
subdir('runtime')
subdir('io')
subdir('net')
subdir('conformance')
subdir('diagnostics')
subdir('sim')
if has_tls
  subdir('tls')
endif
if has_http
  subdir('http')
endif
if has_gossip
  subdir('gossip')
endif

# support/runtime.cpp says what these mean.
variants = ['work-stealing', 'oldest-kernel-cramped', 'leader-adaptive', 'leader-before',
            'leader-after', 'leaders-cramped', 'epoll', 'epoll-leaders-cramped']

# The other three already cover both modes and both drivers.
finer_variants = ['oldest-kernel-cramped', 'leader-adaptive', 'leader-before', 'leader-after',
                  'epoll']

suite_variants = {'conformance': variants + ['simulated'], 'sim': []}

foreach suite, sources : suites
  program = executable(
    suite + '-tests',
    sources,
    include_directories: runtime_internals,
    link_with: test_support,
    cpp_pch: 'support/pch.hpp',
    # The runtime's suite has to meet the optimiser, which sanitizers hold back anyway.
    override_options: suite == 'runtime' and not sanitized ? [] : quickly_built,
    dependencies: [test_support_dep, suite_dependencies.get(suite, [])],
  )
  if suite != 'conformance'  # All of that runs on every variant.
    test(suite, program, args: '[once]', timeout: 600, priority: 1,
         suite: [suite] + (suite in ['sim', 'gossip'] ? ['one-thread'] : []),
         # All seeds of the simulated clusters would take minutes.
         env: suite == 'gossip' and sanitized ? {'RINGLET_SEED': '1'} : {})
  endif
  foreach variant : suite_variants.get(suite, variants)
    test(suite + ' on ' + variant, program, args: '~[once]', timeout: 300,
         suite: [suite] + (variant in finer_variants ? ['finer-variants'] : []),
         env: {'RINGLET_TEST_VARIANT': variant})
  endforeach
endforeach

misuse = executable('misuse', 'programs/misuse.cpp', dependencies: ringlet_dep)
test('misuse', python, args: files('programs/test_misuse.py'), suite: 'programs',
     depends: misuse, env: {'MISUSE': misuse.full_path()})
test('borrowing', python, suite: 'compiler', timeout: 300,
     args: [files('programs/test_borrowing.py'), cpp.cmd_array(),
            '-I' + meson.project_source_root() / 'runtime/include',
            '-I' + meson.project_source_root() / 'net/include'])
test('layers', python, args: files('programs/test_layers.py'), suite: ['programs', 'one-thread'])
sandboxed = executable('sandboxed', 'programs/sandboxed.cpp', dependencies: ringlet_net_dep)
test('sandboxed', python, args: files('programs/test_sandboxed.py'), suite: 'programs',
     depends: sandboxed, env: {'SANDBOXED': sandboxed.full_path()}, timeout: 300)

foreach name, server : servers
  paths = server.get('env', {})
  programs = []
  foreach variable, program : server['programs']
    paths += {variable: program.full_path()}
    programs += program
  endforeach
  foreach driver : ['io_uring', 'epoll']
    test(name + ' on ' + driver, server.get('python', python),
         args: files('programs/test_@0@.py'.format(name)), depends: programs, timeout: 300,
         env: paths + {'RINGLET_DRIVER': driver},
         suite: ['programs'] + (driver == 'epoll' ? ['finer-variants'] : []))
  endforeach
endforeach

if find_program('spin', required: false).found()
  test('models', python, args: files('models/test_models.py'), suite: 'models', timeout: 600)
endif
if has_tls and has_http and has_gossip
  subdir('soak')
endif
subdir('docs')
