#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "btd/solve/options.hpp"
#include "btd/strategies/choices.hpp"
#include "factorize/models.hpp"
#include "input/read_options.hpp"
#include "named.hpp"
#include "output_settings.hpp"

namespace btd::cli {

inline constexpr std::array step_names{
    Named{"automatic", StepRule::automatic}, Named{"columns", StepRule::columns},
    Named{"lipschitz", StepRule::lipschitz}, Named{"diagonal", StepRule::diagonal},
    Named{"spectral", StepRule::spectral},   Named{"constant", StepRule::constant}};
inline constexpr std::array order_names{
    Named{"cyclic", UpdateOrder::cyclic}, Named{"random", UpdateOrder::random},
    Named{"grouped", UpdateOrder::grouped}, Named{"recursive", UpdateOrder::recursive}};
inline constexpr std::array start_names{
    Named{"automatic", Start::automatic}, Named{"random", Start::random}, Named{"svd", Start::svd},
    Named{"successive-projection", Start::successive_projection}};
inline constexpr std::array compression_names{Named{"automatic", Compression::automatic},
                                              Named{"never", Compression::never},
                                              Named{"always", Compression::always}};

inline constexpr std::array estimator_names{
    Named{"differences", KneeEstimator::differences}, Named{"spline", KneeEstimator::spline},
    Named{"circle", KneeEstimator::circle}, Named{"breakpoint", KneeEstimator::breakpoint},
    Named{"cross-validation", KneeEstimator::cross_validation}};

/// A factor's values in a .npy file.
struct GivenFile {
  FactorId factor;
  std::filesystem::path path;
  bool frozen = false;
};

/// The arguments of `btd factorize`.
struct FactorizeSettings {
  std::filesystem::path input;
  OutputSettings output;
  std::optional<ModelChoice> chosen_model;
  Shape ranks;  ///< Empty if they are to be found.
  RankSearch search;
  Strategy strategy;
  ReadOptions reading;
  /// Unset, these two are least squares alone, or those of the run projected on.
  std::optional<std::string> objective;
  std::vector<std::string> penalties;
  /// The value that marks an entry as missing. NaN always does once this is set.
  std::optional<double> missing;
  std::optional<std::filesystem::path> mask;
  std::optional<std::filesystem::path> weights;
  /// These two stay as typed, since what they mean depends on the order of the data.
  std::vector<std::string> constraints;
  std::vector<std::string> statistics;
  bool constraints_are_inherited = false;
  std::vector<GivenFile> given;
  /// The results of an earlier run, on whose sources the input is projected.
  std::optional<std::filesystem::path> projected_on;
  /// The results of an earlier run, whose components are matched with this one's.
  std::optional<std::filesystem::path> compared_with;
  /// An earlier run's results, a saved model or a checkpoint, whose factors are the start.
  std::optional<std::filesystem::path> start_from;

  std::optional<std::filesystem::path> checkpoint_folder;
  std::optional<double> checkpoint_seconds;
  std::optional<int> split_mode;

  Options options;

  [[nodiscard]] std::string objective_name() const { return objective.value_or("l2"); }
  [[nodiscard]] ModelChoice model() const { return chosen_model.value_or(models.front()); }
};

}  // namespace btd::cli
