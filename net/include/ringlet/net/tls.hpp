// TLS 1.2 and 1.3 over any stream. It is there if ringlet was built with the `tls` feature.
#pragma once

#include <ringlet/net/tls/context.hpp>
#include <ringlet/net/tls/error.hpp>
#include <ringlet/net/tls/stream.hpp>
