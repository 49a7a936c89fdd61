#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "btd/core/archive.hpp"
#include "btd/core/shape.hpp"
#include "btd/core/team.hpp"

// These are apart from Options so that only a program that uses them has to compile their code.
namespace btd {

/// Where fits are saved, each under a name. btd/io/checkpoints.hpp implements it. Every process of
/// a team, which may be null, makes the same calls.
class Checkpoints {
 public:
  using Contents = std::function<void(detail::Archive&)>;

  virtual ~Checkpoints() = default;

  /// Call first. Returns whether there is anything to load.
  virtual bool recover(const std::string& name, const detail::Team* team) = 0;

  virtual void load(const std::string& name, const detail::Team* team,
                    const Contents& contents) = 0;
  virtual void save(const std::string& name, const detail::Team* team,
                    const Contents& contents) = 0;

  /// Whether it is time to save again, by this process's clock.
  virtual bool due(const std::string& name) = 0;
};

/// Ways to run more than one fit, or one fit in more than one run.
struct Strategy {
  /// Modes that sample a continuous variable. The fit begins on coarser grids along them.
  ModeSet continuous_modes = {};
  /// Fit from this many starts, and keep the best.
  int restarts = 1;

  /// From `checkpoints_in`: saves the progress, and resumes from what an earlier run saved.
  std::shared_ptr<Checkpoints> checkpoints = {};
};

/// Ways to score each point of a curve as its knee.
enum class KneeEstimator : std::uint8_t {
  differences,  ///< Curvature from central differences.
  spline,       ///< Curvature of the natural cubic spline through the points.
  circle,       ///< 1 / radius of the circle through a point and its neighbours.
  breakpoint,   ///< The share of one line's misfit that two lines meeting there remove.
  /// No knee: the lowest rank that predicts held-out entries about as well as any.
  cross_validation,
};

/// Given in place of the ranks, this has `factorize` find them.
struct RankSearch {
  /// The largest rank to try. A knee needs a rank on either side, so it lies below this.
  Index max_rank = 20;
  KneeEstimator estimator = KneeEstimator::differences;
  /// Stop once three ranks in a row have gained little beside the knee.
  bool stop_early = true;
};

inline constexpr RankSearch auto_rank{};

}  // namespace btd
