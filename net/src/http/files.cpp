#include <ringlet/net/http/files.hpp>
#include <ringlet/net/http/request.hpp>

#include "conditions.hpp"
#include "shared_read.hpp"
#include "syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>

namespace ringlet::net::http {
namespace {

using detail::file_version;
using detail::selection;

/// Up to here, a copy costs less than a second send.
constexpr std::uint64_t largest_read_at_once = std::uint64_t{64} << 10;

struct known_type {
  std::string_view extension;
  media_type type;
};

constexpr auto known_types = std::to_array<known_type>({
    {"html", html},
    {"htm", html},
    {"txt", plain_text},
    {"json", json},
    {"css", "text/css; charset=utf-8"},
    {"csv", "text/csv; charset=utf-8"},
    {"js", "text/javascript; charset=utf-8"},
    {"mjs", "text/javascript; charset=utf-8"},
    {"xml", "application/xml"},
    {"pdf", "application/pdf"},
    {"wasm", "application/wasm"},
    {"svg", "image/svg+xml"},
    {"png", "image/png"},
    {"jpg", "image/jpeg"},
    {"jpeg", "image/jpeg"},
    {"gif", "image/gif"},
    {"webp", "image/webp"},
    {"avif", "image/avif"},
    {"ico", "image/vnd.microsoft.icon"},
    {"woff2", "font/woff2"},
    {"mp3", "audio/mpeg"},
    {"mp4", "video/mp4"},
    {"webm", "video/webm"},
});

media_type type_of(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos) return binary;
  for (const known_type& known : known_types)
    if (detail::equal_in_any_case(path.substr(dot + 1), known.extension)) return known.type;
  return binary;
}

response no_such_file() { return {status::not_found, "no such file\n"}; }

/// Decodes each segment by itself, so that an escaped `/` cannot split one. `open_beneath` is what
/// keeps a path inside the root; this gives each file one name, for filters in front of the server.
std::optional<std::string> to_relative_path(std::string_view encoded) {
  const bool names_a_directory = encoded.empty() || encoded.ends_with('/');
  std::string path;
  while (!encoded.empty()) {
    const std::string name = detail::percent_decode(detail::take_until(encoded, '/'));
    if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos)
      return std::nullopt;
    path.append(name).append(encoded.empty() && !names_a_directory ? "" : "/");
  }
  if (names_a_directory) path += "index.html";
  return path;
}

bool means_absent(std::error_code error) {
  using enum std::errc;
  constexpr std::array causes{no_such_file_or_directory, not_a_directory,
                              filename_too_long,         too_many_symbolic_link_levels,
                              cross_device_link,         no_such_device_or_address};
  return std::ranges::any_of(causes, [&](std::errc cause) { return error == cause; });
}

bool has_content(const selection& part) {
  return part.code == status::ok || part.code == status::partial_content;
}

response described(response reply, const file_version& version, const selection& part) {
  reply.add_header("ETag", version.tag);
  if (part.code == status::range_not_satisfiable)
    reply.add_header("Content-Range", fmt::format("bytes */{}", version.size));
  if (part.code == status::partial_content)
    reply.add_header("Content-Range", fmt::format("bytes {}-{}/{}", part.offset,
                                                  part.offset + part.count - 1, version.size));
  if (!has_content(part)) return reply;
  if (!version.date.empty()) reply.add_header("Last-Modified", version.date);
  return std::move(reply.add_header("Accept-Ranges", "bytes"));
}

response from_memory(const file_version& version, const selection& part, std::string bytes,
                     media_type type) {
  return described(
      has_content(part) ? response(part.code, std::move(bytes), type) : response(part.code),
      version, part);
}

task<response> respond_with(const request& asked, file source, media_type type,
                            detail::shared_read* others) {
  const file_status found = source.status().value();
  if (found.kind != file_kind::regular) co_return no_such_file();
  const file_version version(found);
  const selection part = select_part(asked, version);
  if (part.count > largest_read_at_once) {
    auto send = [source = std::move(source), part](body_writer& body) -> task<> {
      (co_await body.write_file(source, part.offset, part.count)).value();
    };
    co_return described(response::streamed(part.code, type, std::move(send), part.count), version,
                        part);
  }

  std::string bytes(part.count, '\0');
  if (!bytes.empty()) bytes.resize((co_await source.read_at(bytes, part.offset)).value());
  if (bytes.size() < part.count) {
    // It is being rewritten, or is one of the kernel's, so no version names these bytes.
    if (part.code == status::ok) co_return response(std::move(bytes), type);
    co_return response(status::service_unavailable, "the file has shrunk while it was read\n");
  }
  if (others && part.code == status::ok) others->offer(version, bytes);
  co_return from_memory(version, part, std::move(bytes), type);
}

}  // namespace

task<response> file_response(const request& asked, file source, media_type type) {
  return respond_with(asked, std::move(source), type, nullptr);
}

handler static_files(file root) {
  if (root.status().value().kind != file_kind::directory)
    throw std::invalid_argument("the root of static files must be a directory");
  return [root = std::move(root), lobbies = std::make_shared<detail::shared_read::lobbies>()](
             request& asked) -> task<response> {
    if (asked.method() != "GET" && asked.method() != "HEAD")
      co_return response(status::method_not_allowed).add_header("Allow", "GET, HEAD");
    std::optional<std::string> path = to_relative_path(asked.rest_of_path());
    if (!path) co_return no_such_file();
    const media_type type = type_of(*path);
    detail::shared_read reading(*lobbies, *path);
    if (const detail::whole_file* read = co_await reading.from_another()) {
      const selection part = select_part(asked, read->version);
      co_return from_memory(read->version, part, read->content.substr(part.offset, part.count),
                            type);
    }
    result<file> opened = co_await root.open_beneath(std::move(*path));
    if (opened) co_return co_await respond_with(asked, std::move(*opened), type, &reading);
    if (means_absent(opened.error())) co_return no_such_file();
    if (opened.error() == std::errc::permission_denied)
      co_return response(status::forbidden, "the file may not be read\n");
    throw std::system_error(opened.error(), "cannot open the file");
  };
}

}  // namespace ringlet::net::http
