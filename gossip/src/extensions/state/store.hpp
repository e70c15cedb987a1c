#pragma once

#include <ringlet/random.hpp>

#include "extensions/state/replica.hpp"

#include <utility>

namespace ringlet::gossip::detail::replication {

/// Every member's keys, as far as this one knows them. It does no I/O. The views that it returns
/// last until it changes.
class store {
 public:
  /// Hears of each key that gets another value, or loses its value.
  using observer = std::function<void(std::string_view owner, std::string_view key,
                                      std::optional<std::string_view> value)>;

  enum class verdict : std::uint8_t {
    old,
    news,
    gap,  ///< Only of an update: it starts after the end of the copy here.
    refused,
  };

  store(std::string own_name, std::uint64_t life, observer on_change,
        std::size_t capacity = state_limits::in_all)
      : own_name_(std::move(own_name)),
        life_(life),
        capacity_(capacity),
        on_change_(std::move(on_change)) {}

  /// Sets one of this member's keys, or without a value deletes it.
  result<> write(std::string_view key, std::optional<std::string_view> value);

  /// Makes sure that this member's state replaces what `heard` says of it.
  void outbid(const position& heard, random_generator& random);

  /// Whether another member's state is worth fetching.
  verdict judge(const head& offered) const;

  /// Applies all of an update that `decode` has accepted, or nothing.
  verdict apply(const update& next);
  void forget(std::string_view owner);

  std::optional<std::string_view> find(std::string_view owner, std::string_view key) const;
  std::vector<state_entry> entries() const;

  /// All zero for a member that it knows nothing of.
  head head_of(std::string_view owner) const;
  std::vector<head> heads() const;

  /// What a copy that has got to `theirs` lacks, if anything.
  std::optional<update> update_for(const head& theirs) const;

  /// The sum of every head's `hash_of`.
  std::uint64_t hash() const noexcept { return hash_; }
  bool is_empty() const noexcept { return copies_.empty(); }

 private:
  const replica& copy_of(std::string_view owner) const;
  bool has_room(const replica& held, std::size_t weight) const noexcept;
  void put(std::string_view owner, replica& into, const change& next) const;
  void replace(std::string_view owner, replica& held, replica fresh) const;

  /// Keeps the totals right while `edit` changes a copy, which it makes if there is none.
  template <class Edit>
  void modify(std::string_view owner, Edit edit);

  std::string own_name_;
  std::uint64_t life_;
  std::size_t capacity_;
  observer on_change_;
  std::map<std::string, replica, std::less<>> copies_;
  std::uint64_t hash_ = 0;
  std::size_t weight_ = 0;
};

/// Zero for a head of version zero.
std::uint64_t hash_of(const head& each) noexcept;

}  // namespace ringlet::gossip::detail::replication
