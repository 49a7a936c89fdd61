#include "factorize/summary_json.hpp"

#include <nlohmann/json.hpp>

namespace btd::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_list(const Shape& values) { return std::vector(values.begin(), values.end()); }

/// A limit that is not set is null, which is also how an infinite number is written.
Json settings_json(const FactorizeRun& run) {
  const Options& options = run.settings.options;
  Json by_factor;
  for (const auto& [factor, constraint] : run.request.constraints) {
    by_factor[factor.name()] = constraint.as<double>().name();
  }
  return {{"model", run.settings.model.name},
          {"objective", run.settings.objective},
          {"constraints", by_factor},
          {"seed", options.seed},
          {"threads", run.result.summary.threads},
          {"target_error", options.target_error ? Json(*options.target_error) : Json()},
          {"tolerance", options.tolerance_in_use()},
          {"max_iterations", options.max_iterations_in_use()},
          {"max_seconds", options.max_seconds},
          {"step", run.step_name()},
          {"momentum", options.momentum}};
}

}  // namespace

Json summary_json(const FactorizeRun& run) {
  const Summary& summary = run.result.summary;
  const Shape& ranks = run.settings.ranks;
  return {{"command", "factorize"},
          {"input",
           {{"path", run.settings.input.string()},
            {"shape", json_list(run.data_shape)},
            {"precision", run.precision}}},
          {"rank", ranks.order() == 1 ? Json(ranks[0]) : json_list(ranks)},
          {"relative_error", summary.relative_error},
          {"objective", summary.objective},
          {"iterations", summary.iterations},
          {"stop_reason", name(summary.stop_reason)},
          {"solve_seconds", summary.seconds},
          {"dead_components", summary.dead_components},
          {"warnings", run.warnings()},
          {"settings", settings_json(run)},
          {"version", BTD_VERSION}};
}

}  // namespace btd::cli
