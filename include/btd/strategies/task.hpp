#pragma once

#include <memory>
#include <optional>

#include "btd/models/ranks.hpp"
#include "btd/solve/constraints.hpp"
#include "btd/solve/monitor.hpp"
#include "btd/solve/units.hpp"
#include "btd/strategies/compression.hpp"
#include "btd/update/any_update.hpp"

namespace btd::detail {

/// All that a fit is asked for, whatever the model. A strategy runs variations of the user's task.
template <Real S>
struct Task {
  std::unique_ptr<Subproblems<S>> (*subproblems)(const TensorRef<const S>&, const Ranks&);
  TensorRef<const S> data;  ///< Without gaps.
  Ranks ranks;
  Options options;
  Stopwatch stopwatch;
  Constraints<S> constraints = {};
  /// A pipeline built by hand, which takes the place of the constraints.
  std::optional<AnyUpdate<S>> update = {};
  /// Values that the user gave tell the components apart.
  bool keeps_order = !options.given.empty();

  /// What fits of the same data can share.
  std::optional<Magnitude> magnitude = {};
  std::shared_ptr<CompressedData<S>> compressed = {};
  /// A trial only has to compare with others, so it may end on compressed data.
  bool is_trial = false;

  /// Checks the data's entries, once for all variations.
  Magnitude measure() {
    if (data.size() * ranks.values()[0] >= 10'000'000)
      ThreadLedger::of_this_thread().expect_much_work();
    if (!magnitude) magnitude = Magnitude::of(data, Threads(options.threads));
    return *magnitude;
  }
};

}  // namespace btd::detail
