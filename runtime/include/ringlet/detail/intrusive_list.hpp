#pragma once

#include <ringlet/detail/compiler.hpp>

namespace ringlet::detail {

template <class T>
class intrusive_list;

/// Lets a `T` be in one `intrusive_list<T>` at a time.
template <class T>
class list_node {
 public:
  bool is_linked() const noexcept { return after_ != nullptr; }
  bool was_ever_linked() const noexcept { return before_ != nullptr; }

 private:
  friend intrusive_list<T>;
  list_node* before_ = nullptr;
  list_node* after_ = nullptr;
};

/// A first-in, first-out list the size of a pointer, with removal from anywhere. It owns nothing
/// and has no lock. The nodes form a ring.
template <class T>
class intrusive_list {
 public:
  bool empty() const noexcept { return first_ == nullptr; }

  /// Null if the list is empty.
  T* front() const noexcept { return static_cast<T*>(first_); }

  T* back() const noexcept { return first_ ? static_cast<T*>(first_->before_) : nullptr; }

  /// Null after the last.
  T* after(const T& item) const noexcept {
    list_node<T>* next = static_cast<const list_node<T>&>(item).after_;
    return next == first_ ? nullptr : static_cast<T*>(next);
  }

  void push_back(T& item) noexcept {
    list_node<T>& node = item;
    if (!first_) {
      first_ = node.before_ = node.after_ = &node;
      return;
    }
    node.before_ = first_->before_;
    node.after_ = first_;
    node.before_->after_ = first_->before_ = &node;
  }

  void remove(T& item) noexcept {
    list_node<T>& node = item;
    if (first_ == &node) first_ = node.after_ == &node ? nullptr : node.after_;
    node.before_->after_ = node.after_;
    node.after_->before_ = node.before_;
    node.after_ = nullptr;
  }

  /// Null if the list is empty.
  T* pop_front() noexcept {
    T* item = front();
    if (item) remove(*item);
    return item;
  }

  /// `visit` must leave the list as it is.
  template <class Visit>
  void for_each(Visit visit) const {
    for (T* item = front(); item; item = after(*item)) visit(*item);
  }

 private:
  list_node<T>* first_ = nullptr;
};

}  // namespace ringlet::detail
