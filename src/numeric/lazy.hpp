#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace randlang {

/// A value that the first thread to need it makes.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) const {
    if (!ready_.load(std::memory_order_acquire)) {
      const std::lock_guard lock(making_);
      if (!value_) value_.emplace(make());
      ready_.store(true, std::memory_order_release);
    }
    return *value_;  // NOLINT(bugprone-unchecked-optional-access): `ready_` stands for it
  }

  /// Null until it is made.
  const T* if_made() const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): as above
    return ready_.load(std::memory_order_acquire) ? &*value_ : nullptr;
  }

 private:
  mutable std::mutex making_;
  mutable std::atomic<bool> ready_ = false;
  mutable std::optional<T> value_;
};

}  // namespace randlang
