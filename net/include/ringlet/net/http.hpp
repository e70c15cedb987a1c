// All of the HTTP/1.1 server.
#pragma once

#include <ringlet/net/http/files.hpp>
#include <ringlet/net/http/request.hpp>
#include <ringlet/net/http/response.hpp>
#include <ringlet/net/http/router.hpp>
#include <ringlet/net/http/server.hpp>
#include <ringlet/net/http/status.hpp>
