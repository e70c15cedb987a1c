#pragma once

namespace ringlet::detail {

/// Registers the process for `process_barrier`. False if the kernel or a sandbox refuses.
bool enable_process_barrier() noexcept;

/// Interrupts every running thread of the process, which acts as a full fence in each of them.
void process_barrier() noexcept;

/// A barrier takes about 4 µs from every running thread, so they are rationed across the process.
/// True if the caller may cause one more, now or later.
bool reserve_process_barrier() noexcept;

}  // namespace ringlet::detail
