pages = files(
  '../../README.md',
  '../../docs/cancellation.md',
  '../../docs/diagnostics.md',
  '../../docs/io.md',
  '../../docs/networking.md',
  '../../docs/runtime.md',
  '../../docs/simulation.md',
  '../../docs/toolkit.md',
  '../../docs/tutorial.md',
)
if has_tls
  pages += files('../../docs/tls.md')
endif
if has_http
  pages += files('../../docs/http.md')
endif
if has_gossip
  foreach name : ['aggregates', 'broadcast', 'gossip', 'serf', 'state']
    pages += files('../../docs/@0@.md'.format(name))
  endforeach
endif
sample_tool = files('samples.py')
samples = executable(
  'samples',
  custom_target(input: pages, output: 'samples.cpp', depend_files: sample_tool,
                command: [python, sample_tool, 'extract', '@OUTPUT@', '@INPUT@']),
  # After a #line, g++ takes a sample for a header.
  cpp_args: cpp.get_id() == 'gcc' ? '-Wno-subobject-linkage' : [],
  dependencies: has_gossip ? ringlet_gossip_dep : ringlet_net_dep,
  override_options: quickly_built,
)
test('samples', python, args: [sample_tool, 'run', samples, pages], suite: 'docs', timeout: 300)
