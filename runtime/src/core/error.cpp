#include <ringlet/error.hpp>
#include <ringlet/result.hpp>

#include <string>

namespace ringlet {
namespace {

class category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "ringlet"; }

  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::closed:
        return "It was closed by this program";
      case errc::unexpected_end:
        return "The stream ended before all expected bytes arrived";
      case errc::bad_address:
        return "Not a numeric IPv4 or IPv6 address";
      case errc::blocking_close:
        return "Lingering would block a worker: shut down sending and read to the end instead";
      case errc::channel_closed:
        return "The channel is closed";
      case errc::channel_full:
        return "The channel is full";
      case errc::channel_empty:
        return "The channel is empty";
      case errc::lagged:
        return "The receiver fell behind, and missed items";
      case errc::pool_full:
        return "The blocking pool's queue is full";
      case errc::not_simulated:
        return "A simulated host has no files, processes or Unix sockets, and only its own sockets";
    }
    return "Unknown error";
  }
};

}  // namespace

std::error_code make_error_code(errc error) noexcept {
  static const category instance;
  return {static_cast<int>(error), instance};
}

void detail::throw_error(std::error_code error) { throw std::system_error(error); }

}  // namespace ringlet
