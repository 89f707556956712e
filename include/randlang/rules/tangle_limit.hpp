#pragma once

namespace randlang {

/// While one lives, this thread refuses to make the normal form of a list whose unary or empty rules are so
/// entangled that it would take more than a few seconds. It is for text: what was stored must always open.
class TangleLimit {
 public:
  TangleLimit() { ++alive_; }
  ~TangleLimit() { --alive_; }
  TangleLimit(const TangleLimit&) = delete;
  TangleLimit& operator=(const TangleLimit&) = delete;

  static bool applies() { return alive_ > 0; }

 private:
  static thread_local int alive_;
};

}  // namespace randlang
