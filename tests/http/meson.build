suites += {'http': files('connection_test.cpp', 'messages_test.cpp')}

http_replay = executable('http-framing-replay', '../fuzz/http_framing.cpp', '../fuzz/replay.cpp',
                         include_directories: http_internals, dependencies: ringlet_net_dep)
test('http fuzz corpus', http_replay, args: meson.current_source_dir() / '../fuzz/http_corpus',
     suite: 'http')

# A distribution's h11 is for the distribution's Python, which may not be the first in PATH.
python_with_h11 = []
foreach name : ['python3', '/usr/bin/python3']
  candidate = find_program(name, required: false)
  if candidate.found() and run_command(candidate, '-c', 'import h11', check: false).returncode() == 0
    python_with_h11 += candidate
  endif
endforeach
if python_with_h11.length() > 0
  servers += {
    'http_server': {'programs': {'HTTP_SERVER': http_server}, 'python': python_with_h11[0],
                    'env': {'HAS_TLS': has_tls.to_string('1', '')}},
  }
else
  warning('http-server is not tested, because no python3 has h11')
endif
