#pragma once

#include <deque>

#include "offhand/any_array.hpp"

namespace offhand::detail {

/// Pinned memory that is kept between steps, since pinning takes longer than a halo does to travel.
class Staging {
 public:
  /// One axis of at least as many elements as `like` has, of its type and for its device.
  AnyArray take(const AnyArray& like);
  void give_back(AnyArray room);

 private:
  std::deque<AnyArray> kept_;  ///< oldest first
};

}  // namespace offhand::detail
