// Conditional and range requests for a file, by sections 13 and 14 of RFC 9110.
#pragma once

#include <ringlet/file.hpp>
#include <ringlet/net/http/request.hpp>
#include <ringlet/net/http/status.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace ringlet::net::http::detail {

/// What tells one version of a file from another.
struct file_version {
  explicit file_version(const file_status& found);

  std::uint64_t size;
  std::string tag;  ///< With its quotes.
  std::chrono::sys_seconds modified;

  /// That time as text. Empty until its second is over, since another version may yet get it too.
  std::string date;
};

/// How to answer, and with which of the file's bytes.
struct selection {
  status code;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

/// Yields 200, 206, 304, 412 or 416. Only `GET` and `HEAD` have their conditions looked at.
selection select_part(const request& asked, const file_version& current);

}  // namespace ringlet::net::http::detail
