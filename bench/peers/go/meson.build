custom_target(
  'echo-go',
  input: 'echo.go',
  output: 'echo-go',
  command: [find_program('go'), 'build', '-o', '@OUTPUT@', '@INPUT@'],
  env: {'CGO_ENABLED': '0', 'GOCACHE': meson.current_build_dir() / 'cache'},
  build_by_default: true,
)
