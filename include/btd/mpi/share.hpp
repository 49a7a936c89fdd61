#pragma once

#include <algorithm>

#include "btd/core/shape.hpp"

namespace btd::mpi {

/// Some indices along a mode.
struct Share {
  Index first;
  Index count;
};

/// What one of several processes takes of a mode of this size, as evenly as can be.
constexpr Share share_of(Index size, int process, int processes) {
  const Index first = size / processes * process + std::min<Index>(process, size % processes);
  return {first, size / processes + (process < size % processes ? 1 : 0)};
}

}  // namespace btd::mpi
