#pragma once

#include <ringlet/result.hpp>

#include <cstddef>
#include <system_error>

namespace ringlet::io {

/// Success if every byte went out. After an error, `sent` says how many did.
class [[nodiscard]] send_result : public result<> {
 public:
  send_result(std::error_code error, std::size_t sent = 0) noexcept
      : result(error ? result(error) : result()), sent_(sent) {}

  std::size_t sent() const noexcept { return sent_; }

 private:
  std::size_t sent_;
};

}  // namespace ringlet::io
