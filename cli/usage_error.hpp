#pragma once

#include "btd/core/error.hpp"

namespace btd::cli {

/// A mistake that the user can put right by changing the command. Like the library's own
/// refusals, it ends with exit status 2.
class UsageError : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

}  // namespace btd::cli
