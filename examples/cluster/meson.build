cluster_page = custom_target(
  'cluster-page',
  input: ['embed.py', 'page.html'],
  output: 'page.cpp',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
)
cluster_sources = [files('cluster_server.cpp', 'dashboard.cpp'), cluster_page]
