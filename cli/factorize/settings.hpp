#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "btd/solve/options.hpp"
#include "factorize/models.hpp"
#include "output_settings.hpp"

namespace btd::cli {

struct StepName {
  std::string_view name;
  StepRule rule;
};

inline constexpr std::array step_names{StepName{"automatic", StepRule::automatic},
                                       StepName{"columns", StepRule::columns},
                                       StepName{"lipschitz", StepRule::lipschitz}};

/// The arguments of `btd factorize`.
struct FactorizeSettings {
  std::filesystem::path input;
  OutputSettings output;
  ModelChoice model = models.front();
  Shape ranks;
  std::string objective = "l2";
  /// These two stay as typed, since what they mean depends on the order of the data.
  std::vector<std::string> constraints;
  std::vector<std::string> statistics;
  Options options;
};

}  // namespace btd::cli
