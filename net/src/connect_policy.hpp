// The decisions of a connect to several endpoints.
#pragma once

#include <ringlet/net/endpoint.hpp>

#include <system_error>
#include <vector>

namespace ringlet::net {

/// Lets the families take turns, beginning with the first endpoint's, as in RFC 8305, section 4.
std::vector<endpoint> interleave_families(const std::vector<endpoint>& preferred);

/// Of the errors of all attempts, the first of those that say most. There must be one.
std::error_code most_useful(const std::vector<std::error_code>& errors);

}  // namespace ringlet::net
