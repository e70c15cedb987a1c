go_programs = {
  'echo-go': ['echo.go', 'server.go'],
  'http-go': ['http.go', 'server.go'],
  'tls-client': ['tls_client.go'],
  'toolkit-go': ['toolkit/main.go', 'toolkit/workloads.go'],
}

foreach name, sources : go_programs
  custom_target(
    name,
    input: sources,
    output: name,
    command: [find_program('go'), 'build', '-o', '@OUTPUT@', '@INPUT@'],
    env: {'CGO_ENABLED': '0', 'GOCACHE': meson.current_build_dir() / 'cache'},
    build_by_default: true,
  )
endforeach
