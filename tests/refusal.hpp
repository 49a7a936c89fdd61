#pragma once

#include <functional>
#include <initializer_list>
#include <string>

#include "btd/core/error.hpp"
#include "catch.hpp"

namespace btd::test {

/// Checks that `misuse` throws InvalidArgument, with a one-line message that holds every phrase.
inline void check_refusal(const std::function<void()>& misuse,
                          std::initializer_list<std::string> phrases) {
  std::string message = "(nothing was thrown)";
  try {
    misuse();
  } catch (const InvalidArgument& refusal) {
    message = refusal.what();
  }
  for (const std::string& phrase : phrases) {
    CHECK_THAT(message, Catch::Matchers::ContainsSubstring(phrase));
  }
  CHECK(!message.contains('\n'));
}

}  // namespace btd::test
