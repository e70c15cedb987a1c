test_support_dep = declare_dependency(
  include_directories: '.',
  dependencies: [ringlet_net_dep, dependency('catch2', include_type: 'system')],
)
test_support = static_library(
  'test-support',
  files('support/main.cpp', 'support/runtime.cpp', 'support/sockets.cpp'),
  dependencies: test_support_dep,
)

suites = {
  'runtime': files(
    'runtime/blocking_test.cpp',
    'runtime/bridge_test.cpp',
    'runtime/broadcast_test.cpp',
    'runtime/cancellation_test.cpp',
    'runtime/channel_test.cpp',
    'runtime/fairness_test.cpp',
    'runtime/generator_test.cpp',
    'runtime/leader_test.cpp',
    'runtime/lock_test.cpp',
    'runtime/parallel_test.cpp',
    'runtime/priority_test.cpp',
    'runtime/result_test.cpp',
    'runtime/runtime_test.cpp',
    'runtime/select_test.cpp',
    'runtime/signal_test.cpp',
    'runtime/spawn_test.cpp',
    'runtime/task_group_test.cpp',
    'runtime/task_test.cpp',
    'runtime/task_tree_test.cpp',
    'runtime/timer_test.cpp',
    'runtime/when_all_test.cpp',
  ),
  'net': files(
    'net/cancellation_test.cpp',
    'net/endpoint_test.cpp',
    'net/isolation_test.cpp',
    'net/select_test.cpp',
    'net/serve_test.cpp',
    'net/tcp_test.cpp',
  ),
}

# support/runtime.cpp says what these mean.
variants = ['work-stealing', 'oldest-kernel-cramped', 'leader-before', 'leader-after',
            'leaders-cramped']

foreach suite, sources : suites
  program = executable(
    suite + '-tests',
    sources,
    include_directories: runtime_internals,
    link_with: test_support,
    dependencies: test_support_dep,
  )
  test(suite, program, args: '[once]', suite: suite, timeout: 300)
  foreach variant : variants
    test(suite + ' on ' + variant, program, args: '~[once]', suite: suite, timeout: 300,
         env: {'RINGLET_TEST_VARIANT': variant})
  endforeach
endforeach

python = find_program('python3')
misuse = executable('misuse', 'programs/misuse.cpp', dependencies: ringlet_dep)
test('misuse', python, args: files('programs/test_misuse.py'), suite: 'programs',
     depends: misuse, env: {'MISUSE': misuse.full_path()})
test('echo-server', python, args: files('programs/test_echo_server.py'), suite: 'programs',
     depends: [echo_server, loadgen], timeout: 300,
     env: {'ECHO_SERVER': echo_server.full_path(), 'LOADGEN': loadgen.full_path()})
if find_program('spin', required: false).found()
  test('models', python, args: files('models/test_models.py'), suite: 'models', timeout: 600)
endif
subdir('docs')
