runtime_include = include_directories('include')
runtime_internals = include_directories('src')

runtime_sources = files(
  'src/core/biased_lock.cpp',
  'src/core/error.cpp',
  'src/core/fork_deque.cpp',
  'src/core/frame_cache.cpp',
  'src/core/log.cpp',
  'src/core/misuse.cpp',
  'src/core/process_barrier.cpp',
  'src/core/spin_lock.cpp',
  'src/core/strand.cpp',
  'src/core/task.cpp',
  'src/driver/buffer_pool.cpp',
  'src/driver/buffer_ring.cpp',
  'src/driver/driver_choice.cpp',
  'src/driver/epoll_driver.cpp',
  'src/driver/epoll_set.cpp',
  'src/driver/host.cpp',
  'src/driver/uring.cpp',
  'src/driver/uring_driver.cpp',
  'src/io/descriptor.cpp',
  'src/io/file.cpp',
  'src/io/inbox.cpp',
  'src/io/launch.cpp',
  'src/io/look_up.cpp',
  'src/io/open_file.cpp',
  'src/io/process.cpp',
  'src/io/retrying.cpp',
  'src/io/send_file.cpp',
  'src/io/socket.cpp',
  'src/io/socket_operations.cpp',
  'src/io/socket_state.cpp',
  'src/runtime.cpp',
  'src/scheduler/cores.cpp',
  'src/scheduler/reactor.cpp',
  'src/scheduler/scheduler.cpp',
  'src/scheduler/stall_detector.cpp',
  'src/scheduler/task_dump.cpp',
  'src/scheduler/task_registry.cpp',
  'src/scheduler/task_walk.cpp',
  'src/scheduler/thief.cpp',
  'src/scheduler/timer_wheel.cpp',
  'src/scheduler/watchdog.cpp',
  'src/scheduler/worker.cpp',
  'src/scheduler/worker_idle.cpp',
  'src/scheduler/worker_step.cpp',
  'src/toolkit/batch_join.cpp',
  'src/toolkit/blocking.cpp',
  'src/toolkit/blocking_pool.cpp',
  'src/toolkit/channel.cpp',
  'src/toolkit/join.cpp',
  'src/toolkit/loop_pace.cpp',
  'src/toolkit/operation.cpp',
  'src/toolkit/select.cpp',
  'src/toolkit/shield.cpp',
  'src/toolkit/signal_set.cpp',
  'src/toolkit/sleep.cpp',
  'src/toolkit/spawned.cpp',
  'src/toolkit/task_group.cpp',
  'src/toolkit/timeout.cpp',
  'src/toolkit/waiter_list.cpp',
)
subdir('src/diagnostics')
subdir('src/sim')

runtime_library = library(
  'ringlet',
  runtime_sources,
  include_directories: [runtime_include, runtime_internals],
  cpp_args: [
    '-DRINGLET_MIMALLOC=@0@'.format(mimalloc_dep.found().to_int()),
    '-DRINGLET_SANITIZED=@0@'.format(sanitized.to_int()),
    '-fno-semantic-interposition',
  ],
  dependencies: [threads_dep, uring_dep, fmt_dep, mimalloc_dep],
  cpp_pch: 'pch/libraries.hpp',
  override_options: cpp20,
  kwargs: installed_library,
)

ringlet_dep = declare_dependency(
  include_directories: runtime_include,
  link_with: runtime_library,
  dependencies: threads_dep,
)
meson.override_dependency('ringlet', ringlet_dep)

install_subdir('include/ringlet', install_dir: get_option('includedir'))
pkgconfig.generate(runtime_library, description: 'A C++20 coroutine runtime on io_uring')
