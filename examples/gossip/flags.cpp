#include "flags.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace examples {
namespace {

namespace gossip = ringlet::gossip;

gossip::key read_key(const std::string& path) {
  const std::string flag = "--key-file " + path;
  const auto close = [](std::FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
  if (!file) throw std::system_error(errno, std::generic_category(), flag);

  std::array<char, 4096> text{};
  const std::size_t size = std::fread(text.data(), 1, text.size(), file.get());
  if (std::ferror(file.get())) throw std::system_error(errno, std::generic_category(), flag);
  const auto key = gossip::key::parse({text.data(), size});
  if (!key) throw std::system_error(key.error(), flag);
  return *key;
}

gossip::profile to_profile(const std::string& name) {
  if (name == "lan") return gossip::profile::lan();
  if (name == "wan") return gossip::profile::wan();
  if (name == "local") return gossip::profile::local();
  throw std::invalid_argument("--profile must be lan, wan or local");
}

std::chrono::seconds to_join_timeout(const std::string& text) {
  unsigned seconds = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, seconds);
  if (error != std::errc() || end != last || seconds < 1 || seconds > 86400)
    throw std::invalid_argument("--join-timeout must be from 1 to 86400 whole seconds");
  return std::chrono::seconds(seconds);
}

using flag_list = std::initializer_list<extra_flag>;

/// `parse` reads the command line, given a member's flags, and returns the runtime's options.
template <class Parse>
gossip_flags read_flags(Parse parse) {
  gossip_flags flags;
  std::vector<std::string> joins;
  std::vector<std::string> key_files;
  std::vector<std::string> tags;
  std::string join_timeout = "10";
  std::string profile = "lan";
  bool no_compress = false;

  const flag_list all{
      {"--name", "This member's name, unique in the cluster", &flags.node.name, true},
      {"--bind", "HOST:PORT for UDP and TCP; port 0 picks a free one", &flags.bind, true},
      {"--advertise", "HOST:PORT where others reach it, if not at --bind", &flags.advertise},
      {"--join", "HOST:PORT,... of members to join", &joins},
      {"--join-timeout", "Seconds to keep trying them; 10 by default", &join_timeout},
      {"--key-file", "A key in base64, as from 'serf keygen'; the first encrypts", &key_files},
      {"--plaintext", "Gossip beyond loopback without a key", &flags.node.allow_plaintext},
      {"--label", "Only members with the same label hear each other", &flags.node.label},
      {"--profile", "The pace: lan, wan or local; lan by default", &profile},
      {"--no-compress", "Do not compress what is sent", &no_compress},
      {"--serf", "Be a member of a Serf cluster", &flags.serf},
      {"--tag", "KEY=VALUE, a tag in Serf mode; may be repeated", &tags},
      {"--json", "Print one JSON object for each event", &flags.json},
  };
  flags.runtime = parse(all);

  for (const std::string& list : joins)
    for (std::string& seed : split(list, ',')) flags.seeds.push_back(std::move(seed));
  for (const std::string& path : key_files) flags.node.keys.push_back(read_key(path));
  flags.join_timeout = to_join_timeout(join_timeout);
  flags.node.timing = to_profile(profile);
  flags.node.compress = !no_compress;
  flags.tags = to_tags(tags);
  if (!tags.empty() && !flags.serf) throw std::invalid_argument("--tag needs --serf");
  return flags;
}

}  // namespace

gossip_flags parse_gossip_flags(const char* description, int argc, char** argv) {
  return read_flags(
      [&](flag_list own) { return parse_runtime_flags(description, argc, argv, own); });
}

gossip_flags parse_gossip_flags(const char* description, int argc, char** argv,
                                server_flags& server) {
  return read_flags([&](flag_list own) {
    server = parse_flags(description, argc, argv, own);
    return server.runtime;
  });
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

gossip::serf_tags to_tags(const std::vector<std::string>& words) {
  gossip::serf_tags tags;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw std::invalid_argument("a tag must be KEY=VALUE");
    tags[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return tags;
}

}  // namespace examples
