# Cargo writes its lock file beside the manifest, so the manifest lives in the build directory.
tokio_manifest = configure_file(
  input: 'Cargo.toml.in',
  output: 'Cargo.toml',
  configuration: {'SOURCE_DIR': meson.current_source_dir()},
)

custom_target(
  'echo-tokio',
  input: tokio_manifest,
  output: 'echo-tokio',
  command: [find_program('build.sh'), find_program('cargo'), '@INPUT@', '@OUTPUT@'],
  depend_files: 'echo.rs',
  build_by_default: true,
)
