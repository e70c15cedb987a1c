#pragma once

#include <ringlet/file.hpp>
#include <ringlet/net/http/response.hpp>

namespace ringlet::net::http {

/// Yields 200 with all of a regular file, and 404 for any other kind. A small file is read now and
/// goes out with the headers; a large one is streamed. Throws `std::system_error` if it cannot be
/// read. Cancelling it waits for the read.
task<response> file_response(file source, media_type type);

/// A handler for `GET` and `HEAD` that serves the file that `request::rest_of_path` names in the
/// directory `root`, and nothing outside it. A path that ends in `/` means its `index.html`. Throws
/// `std::invalid_argument` if `root` is not a directory.
handler static_files(file root);

}  // namespace ringlet::net::http
