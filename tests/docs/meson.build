lacking = []
foreach headers, is_built : {'ringlet/net/tls': has_tls, 'ringlet/net/http': has_http,
                             'ringlet/gossip': has_gossip}
  lacking += is_built ? [] : [headers]
endforeach

sample_tool = files('samples.py')
samples = executable(
  'samples',
  custom_target(output: 'samples.cpp', depfile: 'samples.cpp.d', depend_files: 'pages.py',
                command: [python, sample_tool, 'extract', '@OUTPUT@', lacking]),
  # After a #line, g++ takes a sample for a header.
  cpp_args: cpp.get_id() == 'gcc' ? '-Wno-subobject-linkage' : [],
  dependencies: has_gossip ? ringlet_gossip_dep : ringlet_net_dep,
  override_options: quickly_built,
)
test('samples', python, args: [sample_tool, 'run', samples, lacking], suite: 'docs', timeout: 300)
test('pages', python, args: files('test_pages.py'), suite: 'docs')
test('chart', python, args: [files('../../bench/chart.py'), '--check'], suite: 'docs')
test('record', python, args: files('test_record.py'), suite: 'docs',
     env: {'PYTHONPATH': meson.project_source_root() / 'bench'})
