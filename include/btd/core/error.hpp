#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace btd {

/// Misuse: the message names the argument, its value and the rule it breaks.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

template <class... Parts>
[[gnu::cold]] std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  throw InvalidArgument(text(parts...));
}

}  // namespace detail
}  // namespace btd
