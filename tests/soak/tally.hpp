// What a peer counts, and tells soak.py. That demands of each peer that every "load" count rises
// after each round of faults, and of the whole run that no "fault" count is zero.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace soak {

using readings = std::map<std::string, std::uint64_t>;

class counter {
 public:
  explicit counter(const char* name) noexcept : name_(name), next_(std::exchange(first, this)) {}

  /// Relaxed, so that counting orders nothing and hides no race.
  void add(std::uint64_t amount = 1) noexcept {
    value_.fetch_add(amount, std::memory_order_relaxed);
  }

  static readings read_all() {
    readings all;
    for (const counter* each = first; each; each = each->next_) all[each->name_] = each->value_;
    return all;
  }

 private:
  static inline const counter* first = nullptr;

  const char* name_;
  const counter* next_;
  std::atomic<std::uint64_t> value_ = 0;
};

namespace tally {

inline counter bytes{"load: bytes verified"};
inline counter tcp{"load: TCP echoes"};
inline counter tls{"load: TLS echoes"};
inline counter http{"load: HTTP responses"};
inline counter https{"load: HTTPS responses"};
inline counter pipelined{"load: pipelined requests"};
inline counter streamed{"load: streamed responses"};
inline counter uploads{"load: request bodies"};
inline counter files{"load: static files"};
inline counter lifelong{"load: exchanges on lifelong connections"};
inline counter with_steady{"load: sessions with the steady peer"};
inline counter with_cramped{"load: sessions with the cramped peer"};
inline counter with_mortal{"load: sessions with the mortal peer"};
inline counter broadcasts{"load: broadcasts from others"};
inline counter changes{"load: state changes from others"};
inline counter messages{"load: reliable messages"};

inline counter client_resets{"fault: resets by a client"};
inline counter server_resets{"fault: resets by a server"};
inline counter half_closes{"fault: half-closes"};
inline counter deaf{"fault: clients that did not read"};
inline counter stuck{"fault: stuck handlers"};
inline counter cut_receives{"fault: cancelled receives"};
inline counter cut_sends{"fault: cancelled sends"};
inline counter split_sends{"fault: cancelled sends, partly out"};
inline counter cut_accepts{"fault: cancelled accepts"};
inline counter cut_connects{"fault: cancelled connects"};
inline counter cut_handshakes{"fault: cancelled handshakes"};
inline counter cut_gossip{"fault: cancelled gossip calls"};
inline counter refused_accepts{"fault: accepts without a descriptor"};
inline counter bereaved{"fault: sessions that lost their peer"};

inline counter refused_opens{"seen: other calls without a descriptor"};
inline counter failed_members{"seen: members declared failed"};
inline counter lagged{"seen: reported losses of broadcasts"};

}  // namespace tally
}  // namespace soak
