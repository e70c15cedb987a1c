// Refuses the compilers that cannot build a correct ringlet program.
#pragma once

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
#error "g++ 12 and older miscompile coroutines. Use clang++ 19 or later, or g++ 13 or later."
#endif

#if __cplusplus < 202002L
#error "ringlet needs C++20. Compile with -std=c++20 or later."
#endif
