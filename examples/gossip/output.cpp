#include "output.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "printable.hpp"

#include <chrono>
#include <iterator>
#include <string_view>
#include <utility>

namespace examples {

namespace gossip = ringlet::gossip;
using ringlet::task;

namespace {

std::string to_text(const nlohmann::json& value) {
  constexpr bool only_ascii = true;
  return value.dump(-1, ' ', only_ascii, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string json_string(std::string_view text) { return to_text(std::string(text)); }

/// One event in both forms.
struct output::report {
  nlohmann::json fields = nlohmann::json::object();
  std::string words;

  void add(const char* field, const std::string& text) {
    fields[field] = text;
    if (!text.empty()) words += ' ' + text;
  }

  template <class Number>
  void add_figure(const char* field, Number figure) {
    fields[field] = figure;
    words += fmt::format(" {}={}", field, figure);
  }

  void add_bytes(const std::string& bytes) {
    if (is_utf8(bytes)) {
      add("text", bytes);
      return;
    }
    std::string hex;
    for (const unsigned char byte : bytes) fmt::format_to(std::back_inserter(hex), "{:02x}", byte);
    words += " hex:" + hex;
    fields["hex"] = std::move(hex);
  }

  void add_tags(const gossip::serf_tags& tags) {
    std::string text;
    for (const auto& [key, value] : tags)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
    add_bytes(text);
    fields["tags"] = tags;
  }

  void add_member(const gossip::member& subject, bool has_tags) {
    add("subject", subject.name);
    add("addr", subject.address.to_string());
    const auto tags = gossip::parse_tags(subject.meta);
    if (has_tags && tags) {
      add_tags(*tags);
    } else {
      add_bytes(subject.meta);
    }
  }
};

task<> output::member(const char* event, const gossip::member& subject) {
  report said;
  said.add_member(subject, serf_);
  return print(event, std::move(said));
}

task<> output::members(const std::vector<gossip::member>& all) {
  report said;
  said.words = fmt::format(" ({})", all.size());
  said.fields["members"] = nlohmann::json::array();
  for (const gossip::member& each : all) {
    said.words += fmt::format("{} {} at {}{}", said.fields["members"].empty() ? "" : ",", each.name,
                              each.address.to_string(), each.is_suspect ? " (suspect)" : "");
    said.fields["members"].push_back(each.name);
  }
  return print("members", std::move(said));
}

task<> output::message(const gossip::message& received) {
  report said;
  said.add_bytes(received.payload);
  return print("message", std::move(said));
}

task<> output::message(const gossip::user_event& received) {
  report said;
  said.add("subject", received.name);
  said.add_bytes(received.payload);
  return print("message", std::move(said));
}

task<> output::message(const gossip::topic_message& received) {
  report said;
  said.add("sender", received.sender);
  said.words += ':';
  said.add_bytes(received.payload);
  return print("message", std::move(said));
}

task<> output::state(const std::string& owner, const std::string& key,
                     const std::optional<std::string>& value) {
  report said;
  said.add("subject", owner);
  said.add("key", key);
  if (value) {
    said.words += " =";
    said.add_bytes(*value);
  } else {
    said.words += " is not known";
    said.fields["text"] = nullptr;
  }
  return print("state", std::move(said));
}

task<> output::aggregate(const gossip::estimate& found) {
  report said;
  said.add_figure("average", found.average);
  said.add_figure("sum", found.sum);
  said.add_figure("count", found.count);
  said.add_figure("minimum", found.minimum);
  said.add_figure("maximum", found.maximum);
  said.add_figure("settled", found.is_settled);
  return print("aggregate", std::move(said));
}

task<> output::error(const std::string& what) {
  report said;
  said.add("text", what);
  said.fields["error"] = what;
  return print("error", std::move(said));
}

task<> output::print(const char* event, report said) {
  if (!json_) return printer_.print(fmt::format("{:7}{}", event, printable(said.words)));

  const auto now = ringlet::clock::wall_time().time_since_epoch();
  said.fields["event"] = event;
  said.fields["observer"] = observer_;
  said.fields["ms"] = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  return printer_.print(to_text(said.fields));
}

}  // namespace examples
