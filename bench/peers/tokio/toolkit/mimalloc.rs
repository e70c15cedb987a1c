//! Gives Tokio the allocator that ringlet and the C++ peers have, since each spawn allocates.

use std::alloc::{GlobalAlloc, Layout};

#[link(name = "mimalloc")]
extern "C" {
    fn mi_malloc_aligned(size: usize, alignment: usize) -> *mut u8;
    fn mi_free(block: *mut u8);
}

struct Mimalloc;

// SAFETY: mimalloc is thread-safe, and returns null or a block of the size and alignment asked for.
unsafe impl GlobalAlloc for Mimalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        mi_malloc_aligned(layout.size(), layout.align())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        mi_free(block)
    }
}

#[global_allocator]
static ALLOCATOR: Mimalloc = Mimalloc;
