// Refuses the compilers that cannot build a correct ringlet program.
#pragma once

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
#error "g++ 12 and older miscompile coroutines. Use clang++ 19 or later, or g++ 13 or later."
#endif

#if __cplusplus < 202002L
#error "ringlet needs C++20. Compile with -std=c++20 or later."
#endif

// Forking is limited by the number of stores, and most of those save and restore registers.
#if defined(__clang__)
/// Passes a class in a register. g++ cannot, so the tag turns mixing the two into a link error.
#define RINGLET_IN_REGISTER [[clang::trivial_abi, gnu::abi_tag("built_with_clang")]]
/// For an inline function that a hot path seldom calls, and need not save registers for.
#define RINGLET_SLOW_PATH [[gnu::noinline, gnu::cold, clang::preserve_most]]
/// Inlines the functions that it calls itself. g++ would go on through all that those call.
#define RINGLET_INLINE_CALLEES __attribute__((flatten))
/// For a parameter that the returned object refers to.
#define RINGLET_BORROWED [[clang::lifetimebound]]
#else
#define RINGLET_BORROWED
#define RINGLET_INLINE_CALLEES
#define RINGLET_IN_REGISTER
#define RINGLET_SLOW_PATH [[gnu::noinline, gnu::cold]]
#endif
