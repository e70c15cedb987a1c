#pragma once

#include <ringlet/file.hpp>
#include <ringlet/net/http/response.hpp>

namespace ringlet::net::http {

/// Answers with a regular file, or with 404 for any other kind. For `GET` and `HEAD` it heeds the
/// request's conditions and a single range. A few bytes are read now and go out with the headers;
/// many are streamed. Throws `std::system_error` if it cannot be read. Cancelling it waits for the
/// read.
task<response> file_response(const request& asked, file source, media_type type);

/// A handler for `GET` and `HEAD` that serves the file that `request::rest_of_path` names in the
/// directory `root`, and nothing outside it. A path that ends in `/` means its `index.html`. Throws
/// `std::invalid_argument` if `root` is not a directory.
handler static_files(file root);

}  // namespace ringlet::net::http
