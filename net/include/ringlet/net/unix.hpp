// Unix stream sockets. An address is a path of up to 107 bytes, or `@` and a name of up to 107
// bytes in Linux's abstract namespace, which has no files and no permissions.
#pragma once

#include <ringlet/net/error.hpp>
#include <ringlet/net/serve.hpp>
#include <ringlet/net/unix_listener.hpp>
#include <ringlet/net/unix_stream.hpp>
