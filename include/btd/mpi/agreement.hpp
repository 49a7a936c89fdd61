#pragma once

#include <functional>
#include <string>

#include "btd/core/team.hpp"

namespace btd::detail {

/// Refuses, on every process, unless all describe something alike.
inline void require_agreement(const Team& team, const std::string& description,
                              const std::string& complaint) {
  const auto digest =
      static_cast<double>(std::hash<std::string>()(description) % (std::uint64_t{1} << 52U));
  if (team.largest(digest) != -team.largest(-digest)) refuse(complaint);
}

}  // namespace btd::detail
