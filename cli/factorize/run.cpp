#include "factorize/run.hpp"

#include "text.hpp"

namespace btd::cli {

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
    sentences.emplace_back("The fit had not converged; a larger --max-seconds may improve it.");
  } else if (summary.stop_reason == StopReason::cancelled) {
    sentences.emplace_back("The run was interrupted; this is the best fit it had found.");
  } else if (summary.stop_reason == StopReason::diverged) {
    sentences.emplace_back("The iteration diverged; this is the best fit it had found.");
  }
  if (const auto target = settings.options.target_error;
      target && summary.relative_error > *target) {
    sentences.push_back("The target error of " + significant(*target, 6) + " was not reached.");
  }
  if (summary.dead_components > 0) {
    sentences.push_back(counted(summary.dead_components, "component") +
                        " ended as zero; a lower rank may fit as well.");
  }
  return sentences;
}

}  // namespace btd::cli
