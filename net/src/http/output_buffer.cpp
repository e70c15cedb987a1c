#include "output_buffer.hpp"

#include <algorithm>
#include <utility>

namespace ringlet::net::http::detail {
namespace {

constexpr std::size_t usual_size = std::size_t{8} << 10;
constexpr std::size_t most_spares = 256;

thread_local std::vector<std::vector<char>> spares;

}  // namespace

// These two stay out of line, since a coroutine that inlined them might keep the address of
// `spares` while it moves to another thread.

[[gnu::noinline]] void output_buffer::grow(std::size_t more) {
  if (storage_.empty() && !spares.empty()) {
    storage_ = std::move(spares.back());
    spares.pop_back();
  }
  if (more > storage_.size() - size_)
    storage_.resize(std::max({usual_size, 2 * storage_.size(), size_ + more}));
}

[[gnu::noinline]] void output_buffer::clear() {
  std::vector<char> spent = std::exchange(storage_, {});
  size_ = 0;
  if (spent.size() == usual_size && spares.size() < most_spares) spares.push_back(std::move(spent));
}

}  // namespace ringlet::net::http::detail
