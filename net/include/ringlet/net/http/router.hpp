#pragma once

#include <ringlet/net/http/request.hpp>
#include <ringlet/net/http/response.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace ringlet::net::http {

/// A handler that passes each request to the first route that fits its method and path. It answers
/// 404 if no path fits, and 405 if only the method is wrong. `HEAD` falls back on `GET`.
///
/// A pattern is a path whose segments are literal, or `{name}` for any that is not empty. A last
/// segment `*` takes all the rest. Literals are compared with the path as it was sent, not decoded.
class router {
 public:
  /// Throws `std::invalid_argument` for a bad method or pattern, and for a route that it has.
  router& add(std::string method, std::string pattern, handler answer);

  router& get(std::string pattern, handler answer) {
    return add("GET", std::move(pattern), std::move(answer));
  }
  router& post(std::string pattern, handler answer) {
    return add("POST", std::move(pattern), std::move(answer));
  }

  /// Cancelling it cancels the route's handler.
  task<response> operator()(request& asked) const;

 private:
  struct route {
    std::string method;
    std::string pattern;
    handler answer;
  };

  /// The patterns that begin with the same segments, whatever their parameters are named.
  struct branch {
    std::map<std::string, std::size_t, std::less<>> by_literal;  ///< Places in `branches_`.
    std::size_t by_parameter = 0;                                ///< Zero: none.
    std::vector<std::size_t> ending;                             ///< Places in `routes_`.
    std::vector<std::size_t> taking_the_rest;
  };

  std::vector<std::size_t>& routes_like(std::string_view pattern);

  /// Calls `visit(place of the route, rest of the path)` for each route that fits, in any order.
  template <class Visit>
  void for_each_fit(const branch& from, std::string_view path, const Visit& visit) const;

  const route* find(std::string_view method, request& asked) const noexcept;
  task<response> refuse(std::string_view path) const;

  std::vector<route> routes_;
  std::vector<branch> branches_;  ///< The first is the root.
};

}  // namespace ringlet::net::http
