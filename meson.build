project(
  'ringlet',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2',
                    'default_library=static', 'pkgconfig.relocatable=true'],
)

cpp = meson.get_compiler('cpp')
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  error('g++ @0@ miscompiles coroutines. '.format(cpp.version())
        + 'Use clang++ 19 or later (CXX=clang++-19), or g++ 13 or later.')
endif

# Older versions of Meson ignore a subproject's default for this.
cpp20 = ['cpp_std=c++20']
sanitized = get_option('b_sanitize') not in ['none', '']

threads_dep = dependency('threads')
uring_dep = dependency('liburing', version: '>=2.3', include_type: 'system')
fmt_dep = dependency('fmt', include_type: 'system')

mimalloc_wanted = get_option('mimalloc').require(not sanitized,
                                                 error_message: 'it would blind the sanitizers')
mimalloc_dep = dependency('', required: false)
if mimalloc_wanted.allowed()
  # Debian's has no pkg-config file.
  mimalloc_dep = cpp.find_library('mimalloc', has_headers: 'mimalloc.h', required: false)
  if not mimalloc_dep.found()
    mimalloc_dep = dependency('mimalloc', required: mimalloc_wanted, include_type: 'system',
                              allow_fallback: mimalloc_wanted.enabled())
  endif
endif

# Much of ringlet is inlined into its users, so no two versions share a binary interface.
installed_library = {'install': true, 'soversion': meson.project_version()}

pkgconfig = import('pkgconfig')
subdir('runtime')
subdir('net')
subdir('gossip')
subdir('cmake')

if meson.is_subproject()
  subdir_done()
endif

test_level = get_option('test_optimization')
quickly_built = test_level == 'same' ? [] : ['optimization=' + test_level]

if get_option('examples') or get_option('tests') or get_option('benchmarks')
  cli11_dep = dependency('CLI11', include_type: 'system')
  subdir('examples')
  subdir('bench/loadgen')
endif
if get_option('tests')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('bench')
endif
