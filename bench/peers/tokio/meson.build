# Cargo can link only a mimalloc that is installed as a plain library.
tokio_has_mimalloc = mimalloc_dep.found() and mimalloc_dep.type_name() == 'library'

# Cargo writes its lock file beside the manifest, so the manifest lives in the build directory.
tokio_manifest = configure_file(
  input: 'Cargo.toml.in',
  output: 'Cargo.toml',
  configuration: {
    'SOURCE_DIR': meson.current_source_dir(),
    'DEFAULT_FEATURES': tokio_has_mimalloc ? '"mimalloc"' : '',
  },
)

tokio_programs = {
  'echo-tokio': ['echo.rs'],
  'toolkit-tokio': [
    'toolkit/main.rs',
    'toolkit/mimalloc.rs',
    'toolkit/operations/channels.rs',
    'toolkit/operations/io.rs',
    'toolkit/operations/mod.rs',
    'toolkit/operations/tasks.rs',
    'toolkit/workloads.rs',
  ],
}

foreach name, sources : tokio_programs
  custom_target(
    name,
    input: tokio_manifest,
    output: name,
    command: [find_program('build.sh'), find_program('cargo'), '@INPUT@', '@OUTPUT@'],
    depend_files: sources,
    build_by_default: true,
  )
endforeach
