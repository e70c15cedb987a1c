// A libFuzzer target. docs/networking.md says how to run it.
#include "framing_model.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!test::framing_model({reinterpret_cast<const char*>(data), size}).agrees()) std::abort();
  return 0;
}
