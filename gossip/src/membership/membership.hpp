#pragma once

#include <ringlet/gossip/options.hpp>
#include <ringlet/random.hpp>

#include "membership/member_table.hpp"
#include "membership/post_office.hpp"
#include "membership/suspicion.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ringlet::gossip::detail {

inline constexpr std::size_t longest_name = 255;

/// What this version announces. It is raised when the extensions' messages change.
inline constexpr std::uint8_t extensions_version = 1;

/// Where news of a member came from, which decides how far it is trusted, and whether it is
/// repeated.
enum class origin : std::uint8_t {
  hearsay,
  subject,  ///< The member itself.
  seed,     ///< The list of a cluster that this node joins alone: nobody needs it repeated.
};

/// SWIM's rules for who is a member. It does no I/O: it is told the time and the news, and leaves
/// letters in `mail` and events in `events`.
///
/// It differs from memberlist in what it says, not in how. A member tells everybody directly of its
/// own changes, and gossip only repairs that. And it answers signs of life from a member that it
/// takes for dead with a challenge, which that member refutes if it lives.
class membership {
 public:
  membership(const node_options& options, const wire::alive& own, std::size_t packet_budget,
             random_generator chance);

  // News. False if it is not valid.
  bool hear(wire::alive news, origin source, clock::time_point now);
  bool hear(const wire::suspect& news, clock::time_point now);
  bool hear(const wire::dead& news, clock::time_point now);

  /// The other side's members in an exchange, whose versions are compatible.
  void merge(const std::vector<wire::entry>& theirs, origin source, clock::time_point now);

  /// `sender` has been heard from directly, at `from`. True if it is a live member.
  bool note_contact(std::string_view sender, const net::endpoint& from, std::uint8_t extensions,
                    clock::time_point now);

  /// Tells `sender` if an accusation that it has passed on is refuted. Gossip may never bring that
  /// news to a member that few can reach.
  void answer(const wire::accusation& news, const net::endpoint& sender);

  // What this node has found out.
  void accuse(std::string_view name, std::uint32_t incarnation, clock::time_point now);
  void declare_crashed(std::string_view name, std::uint32_t incarnation, clock::time_point now);
  void adjust_health(int change) noexcept;

  /// When `expire_suspicions` is next due, at the latest.
  clock::time_point next_deadline() const noexcept { return next_deadline_; }
  void expire_suspicions(clock::time_point now);

  // What this node does.
  void announce_self();
  void set_meta(std::string meta);
  void leave();
  void gossip();

  /// Repeats one open accusation to a few members, who `answer` if this node has missed its end.
  void recheck_a_suspicion();

  bool is_leaving() const noexcept { return table.self.status == wire::state::left; }
  bool owes_own_news() const {
    return has_gossip() && (owes_announcement_ || mail.news.has_message_about(table.self.name));
  }
  bool has_gossip() const noexcept {
    return (mail.has_news() || owes_announcement_) && table.live.size() > 1;
  }
  unsigned health() const noexcept { return health_; }
  unsigned sends_per_message() const noexcept;

  const profile timing;
  random_generator random;
  member_table table;
  post_office mail;
  std::vector<member_event> events;

 private:
  void hear_of_self(const wire::alive& news);
  void update(record& subject, const wire::alive& news);
  void note_conflict(const record& holder, const wire::alive& claim, origin source);
  void challenge(record& departed, const net::endpoint& at, clock::time_point now);
  void remove(record& subject, const wire::dead& news, clock::time_point now);
  void refute(std::uint32_t incarnation);
  bool may_be_cut_off(std::string_view name, clock::time_point now);
  void introduce_self(const net::endpoint& to);
  void relay(const wire::datagram_message& news, std::string_view subject);
  void tell_everyone(const wire::datagram_message& news);
  wire::datagram_message own_news() const noexcept;

  unsigned health_ = 0;
  bool owes_announcement_ = false;
  std::map<std::string, suspicion, std::less<>> suspicions_;
  clock::time_point next_deadline_ = clock::time_point::max();

  /// Other addresses that claim the names of live members.
  std::map<std::string, wire::address, std::less<>> claims_;
};

}  // namespace ringlet::gossip::detail
