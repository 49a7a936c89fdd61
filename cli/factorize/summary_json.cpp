#include "factorize/summary_json.hpp"

#include <nlohmann/json.hpp>

#include "evidence_json.hpp"
#include "processes.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

Json json_list(const Shape& values) { return std::vector(values.begin(), values.end()); }

/// A limit that is not set is null, which is also how an infinite number is written.
Json settings_json(const FactorizeRun& run) {
  const Options& options = run.settings.options;
  Json by_factor;
  for (const auto& [factor, constraint] : run.result.summary.constraints)
    by_factor[factor.name()] = constraint;
  std::vector<int> continuous_modes;
  for (int d = 0; d < run.data_shape.order(); ++d) {
    if (run.settings.strategy.continuous_modes.contains(d)) continuous_modes.push_back(d);
  }
  Json given = Json::object();
  for (const GivenFile& file : run.settings.given) {
    given[file.factor.name()] = {{"path", file.path.string()}, {"frozen", file.frozen}};
  }
  return {
      {"model", run.settings.model().name},
      {"objective", run.settings.objective_name()},
      {"penalties", run.settings.penalties},
      {"missing", run.settings.missing ? Json(significant(*run.settings.missing, 15)) : Json()},
      {"mask", run.settings.mask ? Json(run.settings.mask->string()) : Json()},
      {"weights", run.settings.weights ? Json(run.settings.weights->string()) : Json()},
      {"constraints", by_factor},
      {"constraint_arguments", run.settings.constraints},
      {"given", given},
      {"start_from", run.settings.start_from ? Json(run.settings.start_from->string()) : Json()},
      {"max_rank", run.request.ranks ? Json() : Json(run.settings.search.max_rank)},
      {"rank_estimator",
       run.request.ranks ? Json() : Json(name_in(estimator_names, run.settings.search.estimator))},
      {"continuous_modes", continuous_modes},
      {"restarts", run.settings.strategy.restarts},
      {"seed", options.seed},
      {"threads", run.result.summary.threads},
      {"target_error", options.target_error ? Json(*options.target_error) : Json()},
      {"tolerance", options.tolerance_in_use()},
      {"max_iterations", options.max_iterations_in_use()},
      {"max_seconds", options.max_seconds},
      {"step", name_in(step_names, options.step)},
      {"step_size", options.step_size ? Json(*options.step_size) : Json()},
      {"momentum", options.momentum},
      {"momentum_delta", options.momentum_delta},
      {"order", name_in(order_names, options.order)},
      {"start", name_in(start_names, options.start)},
      {"rescale", options.rescale},
      {"compression", name_in(compression_names, options.compression)}};
}

/// What tells how far to trust the fit. A key that does not apply is null.
Json evidence_json(const FitResult& result) {
  Json starts;
  for (const StartOutcome& start : result.summary.starts)
    starts.push_back(
        {{"relative_error", start.relative_error}, {"match_score", start.match_score}});
  Json comparison;
  if (result.comparison) {
    comparison["match_score"] = result.comparison->match_score;
    for (const Matching& matching : result.comparison->matchings)
      comparison["matchings"].push_back(
          {{"partners", matching.partners}, {"scores", matching.scores}});
  }
  return {{"explained_variance", result.diagnostics.explained_variance},
          {"core_consistency", result.core_consistency ? Json(*result.core_consistency) : Json()},
          {"rank_search", rank_search_json(result.summary.rank_evidence)},
          {"starts", starts},
          {"retries", result.summary.retries},
          {"comparison", comparison}};
}

Json processes_json(const FactorizeRun& run) {
  if (!team()) return {};
  return {{"count", team()->size()},
          {"split_mode", run.request.split_mode},
          {"bytes_sent", run.result.traffic.bytes},
          {"exchanges", run.result.traffic.exchanges}};
}

}  // namespace

Json summary_json(const FactorizeRun& run) {
  const Summary& summary = run.result.summary;
  const Shape& ranks = run.result.ranks;
  Json json{{"command", "factorize"},
            {"input",
             {{"path", run.settings.input.string()},
              {"shape", json_list(run.data_shape)},
              {"precision", run.precision},
              {"missing_entries", summary.missing_entries}}},
            {"rank", ranks.order() == 1 ? Json(ranks[0]) : json_list(ranks)},
            {"relative_error", summary.relative_error},
            {"objective", summary.objective},
            {"iterations", summary.iterations},
            {"stop_reason", name(summary.stop_reason)},
            {"solve_seconds", summary.seconds},
            {"dead_components", summary.dead_components},
            {"stages", summary.stages},
            {"warnings", run.warnings()}};
  json.update(evidence_json(run.result));
  json.update({{"processes", processes_json(run)},
               {"settings", settings_json(run)},
               {"version", BTD_VERSION}});
  return json;
}

}  // namespace btd::cli
