#include "factorize/run.hpp"

#include <algorithm>

#include "text.hpp"

namespace btd::cli {
namespace {

std::vector<std::string> gap_warnings(const FitResult& result) {
  const Summary& summary = result.summary;
  std::vector<std::string> sentences;
  if (result.unobserved > 0) {
    sentences.push_back("The data leaves " + counted(result.unobserved, "row") +
                        " of the factors without any observed entry, so the values there, and "
                        "those filled in from them, are only guesses.");
  }
  if (summary.runs_off_in_gaps)
    sentences.emplace_back(
        "The values filled in are far larger than the observed ones; unless the large entries are "
        "the missing ones, lower the rank, or add a constraint or a penalty.");
  if (summary.missing_entries > 0 && !result.filled)
    sentences.emplace_back(
        "There is no filled.npy, since no process holds all the data; the factors give the missing "
        "values.");
  return sentences;
}

}  // namespace

std::string FactorizeRun::rank_text() const {
  std::vector<std::string> ranks;
  for (const Index rank : result.ranks) ranks.push_back(std::to_string(rank));
  return joined(ranks, ", ");
}

std::vector<std::string> FactorizeRun::warnings() const {
  const Summary& summary = result.summary;
  std::vector<std::string> sentences;
  if (summary.stop_reason == StopReason::iteration_limit) {
    sentences.emplace_back("The fit had not converged; a larger --max-iterations may improve it.");
  } else if (summary.stop_reason == StopReason::time_limit) {
    const auto started = std::ssize(summary.starts);
    const bool missed_starts = started > 0 && started < settings.strategy.restarts;
    sentences.push_back("Time ran out" +
                        (missed_starts ? " after " + counted(started, "start") : "") +
                        "; a larger --max-seconds may improve the fit.");
  } else if (summary.stop_reason == StopReason::cancelled) {
    sentences.emplace_back("The run was interrupted; this is the best fit it had found.");
  } else if (summary.stop_reason == StopReason::diverged) {
    sentences.emplace_back("The iteration diverged; this is the best fit it had found.");
  }
  if (const auto target = settings.options.target_error;
      target && summary.relative_error > *target) {
    sentences.push_back("The target error of " + significant(*target, 6) + " was not reached.");
  }
  if (summary.relative_error > 1)
    sentences.emplace_back(
        "The fit is worse than a model of zeros; check that the constraints suit the scale of the "
        "data.");
  sentences.append_range(gap_warnings(result));
  if (summary.dead_components > 0) {
    sentences.push_back(counted(summary.dead_components, "component") +
                        " ended as zero; a lower rank may fit as well.");
  }
  for (std::size_t k = 0; k < summary.rank_evidence.size(); ++k) {
    if (summary.rank_evidence[k].clear) continue;
    const std::string curve =
        summary.rank_evidence.size() > 1 ? " of mode " + std::to_string(k) : "";
    const bool at_limit = std::ssize(summary.rank_evidence[k].errors) > settings.search.max_rank;
    sentences.push_back(
        "The error curve" + curve +
        (is_interruption(summary.stop_reason) ? " may be cut short" : " has no clear knee") +
        ", so rank " + std::to_string(summary.rank_evidence[k].rank) +
        " is only a guess; set --rank" + (at_limit ? ", or try a larger --max-rank." : "."));
  }
  const auto rivals = std::ranges::count_if(summary.starts, [&](const StartOutcome& start) {
    return start.relative_error <= 1.01 * summary.relative_error + 1e-4 && start.match_score < 0.95;
  });
  if (rivals > 0)
    sentences.push_back(counted(rivals, "start") +
                        " fitted as well with other components, so the data and constraints do not "
                        "determine them.");
  return sentences;
}

}  // namespace btd::cli
