// All of TCP.
#pragma once

#include <ringlet/net/endpoint.hpp>
#include <ringlet/net/resolve.hpp>
#include <ringlet/net/serve.hpp>
#include <ringlet/net/tcp_listener.hpp>
#include <ringlet/net/tcp_stream.hpp>
