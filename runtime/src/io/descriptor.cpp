#include <ringlet/io/descriptor.hpp>
#include <ringlet/io/piecewise.hpp>

#include "driver/system_call.hpp"

#include <fcntl.h>

namespace ringlet::io {

result<descriptor> descriptor::watch(int number) {
  const int duplicate = detail::or_errno(fcntl(number, F_DUPFD_CLOEXEC, 0));
  if (duplicate < 0) return detail::from_negated(duplicate);
  return adopt(duplicate);
}

task<send_result> descriptor::write(bytes data) {
  return send_piecewise(data.size(), [this, data](std::size_t done) {
    return detail::plain_write_operation(held_.state(), {data.data() + done, data.size() - done});
  });
}

}  // namespace ringlet::io
