#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "btd/objectives/losses.hpp"
#include "btd/solve/survey.hpp"
#include "btd/strategies/resample.hpp"
#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// Whether neighbours along a mode resemble each other more than distant entries do, judged on a
/// sample of pairs. For independent entries the two squared differences are equal.
template <Real S>
bool is_smooth_along(const kernels::Unfolding<S>& Y) {
  Random random;
  double near = 0;
  double far = 0;
  for (int pair = 0; pair < 1000; ++pair) {
    const Index fibre = random.below(Y.fibres());
    const Index k = random.below(Y.length - 1);
    const double here = Y(fibre, k);
    near += square(here - Y(fibre, k + 1));
    far += square(here - Y(fibre, random.below(Y.length)));
  }
  return near <= 0.7 * far;
}

/// Where each cell is a mixture of the same sources, the noise's scatter decides how wide the best
/// cone of sources is, and averaging takes that scatter away. So a cell takes `gain` times the data
/// at its centre, unless its mean is twice as large, as it is for a spike that the centre misses.
template <Real S>
void restore_scatter(const TensorRef<const S>& fine, double gain, const TensorRef<S>& coarse) {
  Shape cells = coarse.shape();
  Shape within = coarse.shape();
  for (int d = 0; d < fine.order(); ++d)
    (fine.shape()[d] == coarse.shape()[d] ? cells : within)[d] = 1;
  std::vector<std::pair<Index, Index>> offsets;
  Shape position = Shape::filled(fine.order(), 0);
  for (bool more = true; more; more = advance(position, within))
    offsets.emplace_back(&fine(position) - fine.data(), &coarse(position) - coarse.data());
  for (bool more = true; more; more = advance(position, cells)) {
    const S* centre = fine.data();
    for (int d = 0; d < fine.order(); ++d) {
      if (cells[d] > 1)
        centre += (2 * position[d] + 1) * fine.shape()[d] / (2 * cells[d]) * fine.strides()[d];
    }
    S* const mean = &coarse(position);
    double excess = 0;
    for (const auto& [from, to] : offsets)
      excess += std::abs(gain * centre[from]) - std::abs(mean[to]) / 2;
    if (excess < 0) continue;
    for (const auto& [from, to] : offsets) mean[to] = static_cast<S>(gain * centre[from]);
  }
}

/// Fits on coarser and coarser copies of the data, and starts each level from the one below it.
///
/// A coarse level holds means, which keep the size of the entries. A factor whose constraint fixes
/// a sum or a norm over fewer entries is larger by its `gain`, and the level's data by all the
/// gains. The user's constraints then hold unchanged on every level.
template <Real S>
class Multiscale {
 public:
  static Solved<S> solve(Task<S> task, ModeSet continuous) {
    if (continuous.empty()) return detail::solve(std::move(task));
    const Multiscale levels(task, continuous);
    if (levels.coarse_shape_ == task.data.shape() || task.options.max_iterations_in_use() < 10)
      return detail::solve(std::move(task));
    Task<S> coarse = levels.coarse_task(task);
    Array<S> coarse_data = levels.coarsen(task, coarse);
    const Solved<S> below = solve(std::move(coarse), continuous);
    for (std::string& stage : below->summary().stages) {
      const bool names_its_level = stage.find_first_of(' ') != std::string::npos;
      if (!names_its_level) stage += text(" at ", levels.coarse_shape_);
    }
    levels.start_from(*below, task);
    return detail::solve(std::move(task), below.get());
  }

 private:
  /// One factor on the two levels.
  struct Factor {
    FactorId id;
    Shape fine;
    Shape coarse;
    AnyConstraint<S> constraint = unconstrained;
    double gain = 1;
  };

  Multiscale(Task<S>& task, ModeSet continuous) : coarse_shape_(task.data.shape()) {
    const ModeSet missing = continuous - ModeSet::all(task.data.order());
    if (!missing.empty()) {
      refuse("continuous mode ", missing, " does not exist: the data has modes 0 to ",
             task.data.order() - 1);
    }
    if (task.data.slab.team != nullptr) refuse("multiscale runs on one process only");
    const Solver<S> unsolved{Task<S>(task)};
    const Workspace<S>& workspace = unsolved.workspace();
    if (workspace.model().structure().factor_of_mode.empty())
      refuse("a model of your own cannot be fitted by multiscale");
    task.wake_threads();
    const auto unit = static_cast<S>(1 / task.measure().unit);
    Index rank = 1;
    for (const Index each : task.ranks.values()) rank = std::max(rank, each);
    // Coarser than this, a grid could no longer tell the components apart.
    const Index fewest = std::max<Index>(2 * rank, 8);
    for (int mode = 0; mode < task.data.order() && coarse_shape_.count() >= least_entries; ++mode) {
      const Index size = coarse_shape_[mode];
      if (continuous.contains(mode) && !task.is_sparse() && size >= 2 * fewest &&
          is_smooth_along(kernels::Unfolding<S>::along(task.data, mode, unit))) {
        coarse_shape_[mode] = std::max(divide_up(size, ratio), fewest);
      }
    }
    for (int f = 0; f < workspace.size(); ++f) describe(task, workspace, f);
    if (const auto streamed = workspace.model().structure().streamed) {
      const Factor& shared = at(factors_, 1 - *streamed);
      keeps_scatter_ = shared.coarse == shared.fine;
    }
  }

  void describe(const Task<S>& task, const Workspace<S>& workspace, int f) {
    const FactorLayout& layout = workspace.layout(f);
    Factor& factor = factors_.emplace_back(Factor{layout.id, layout.shape, layout.shape});
    if (!layout.id.is_core()) {
      factor.coarse[0] = coarse_shape_[layout.id.mode()];
    } else if (f != workspace.model().structure().kronecker_factor) {
      factor.coarse = coarse_shape_.with(0, layout.components());
    }
    const auto& bound = workspace.state(f).constraints;
    factor.constraint =
        task.update && !bound.empty()
            ? bound.back()
            : task.constraints.find(layout.id, layout.shape, When::always).value_or(unconstrained);
    if (factor.coarse == factor.fine) return;
    const ConstraintTraits traits = factor.constraint.traits(layout.shape);
    bool groups_shrink = false;
    for (int d = 0; d < layout.shape.order(); ++d) {
      const double width =
          static_cast<double>(factor.fine[d]) / static_cast<double>(factor.coarse[d]);
      groups_shrink = groups_shrink || (width > 1 && traits.coupled.contains(d));
      if (traits.on_any_grid && traits.on_any_grid->modes.contains(d))
        factor.gain *= std::pow(width, traits.on_any_grid->power);
    }
    // A mean of whole groups stays within a convex set. Any other constraint keeps its bounds
    // alone.
    if (!traits.on_any_grid && (groups_shrink || !traits.convex))
      factor.constraint = Interval(traits.bounds);
  }

  [[nodiscard]] double data_gain() const {
    double product = 1;
    for (const Factor& factor : factors_) product *= factor.gain;
    return product;
  }

  [[nodiscard]] const Factor& factor_named(FactorId id) const {
    return *std::find_if(factors_.begin(), factors_.end(),
                         [&](const Factor& one) { return one.id == id; });
  }

  /// The task one level down, but for its data.
  [[nodiscard]] Task<S> coarse_task(const Task<S>& task) const {
    Task<S> coarse{
        task.subproblems, {}, task.ranks, task.options.for_preparation(), task.stopwatch};
    coarse.resumption = task.resumption;
    coarse.first_fit = task.first_fit;
    coarse.retry = task.retry;
    coarse.options.max_iterations = std::min(task.options.max_iterations_in_use() / 2, 1000);
    coarse.options.tolerance = 3e-5;
    coarse.options.step = task.options.step;
    coarse.options.step_size = task.options.step_size;
    for (const Factor& factor : factors_) coarse.constraints.add(on(factor.id, factor.constraint));
    for (Given& given : coarse.options.given) {
      const Factor& factor = factor_named(given.factor);

      given.values = resampled<double>(
          given.values.view(), factor.coarse.with(given.component_mode(), given.components()),
          factor.gain, Threads(1));
    }
    return coarse;
  }

  /// Gives the coarse task its data, which lives in the result. Where entries have weights, a cell
  /// has their weighted mean and their mean weight. A loss that depends on the unit becomes least
  /// squares.
  Array<S> coarsen(const Task<S>& task, Task<S>& coarse) const {
    const Threads threads(task.options.threads);
    const bool weighted =
        task.has_loss() && (task.terms->missing > 0 || task.terms->weights != nullptr);
    const auto terms = std::make_shared<ObjectiveTerms<S>>();
    Array<S> decoded;
    const TensorRef<const S> fine = task.data.in_memory(decoded);
    Array<S> data = weighted ? weighted_means(*task.terms, terms->own_weights, threads)
                             : resampled(fine, coarse_shape_, data_gain(), threads);
    if (keeps_scatter_ && !weighted) restore_scatter(fine, data_gain(), data.view());
    coarse.data = terms->observed = const_view(data);
    if (!task.has_loss()) return data;
    terms->loss = task.terms->loss->traits().degree ? task.terms->loss : hold_loss<S>(l2_loss);
    terms->localize = task.terms->localize;
    terms->weights = weighted ? terms->own_weights.data() : nullptr;
    survey_dense(*terms, terms->loss->traits(), true);
    coarse.data = terms->for_starts();
    coarse.terms = terms;
    coarse.avoids_extremes = task.avoids_extremes;
    return data;
  }

  Array<S> weighted_means(const ObjectiveTerms<S>& terms, Array<S>& weights,
                          Threads threads) const {
    Array<S> fine(terms.observed.shape(), terms.observed.storage());
    terms.observed.for_each_value([&](Index k, S y) {
      if (is_observed(y, terms.weights, k))
        fine.data()[k] = terms.weights != nullptr ? terms.weights[k] : 1;
    });
    weights = resampled<S>(fine.view(), coarse_shape_, 1, threads);
    terms.observed.for_each_value(
        [&](Index k, S y) { fine.data()[k] *= fine.data()[k] > 0 ? y : 0; });
    Array<S> means = resampled<S>(fine.view(), coarse_shape_, data_gain(), threads);
    for (Index k = 0; k < means.size(); ++k) means.data()[k] /= weights.data()[k];
    return means;
  }

  void start_from(const Solver<S>& below, Task<S>& task) const {
    std::vector<Given>& given = task.options.given;
    std::erase_if(given, [](const Given& one) { return !one.frozen; });
    for (Given& start : below.as_start(false)) {
      if (std::any_of(given.begin(), given.end(),
                      [&](const Given& one) { return one.factor == start.factor; }))
        continue;
      const Factor& factor = factor_named(start.factor);
      start.values =
          resampled<double>(start.values.view(), factor.fine, 1 / factor.gain, Threads(1));
      given.push_back(std::move(start));
    }
    task.options.start = Start::random;
  }

  static constexpr Index ratio = 4;
  /// Below this, an iteration is nearly all overhead.
  static constexpr Index least_entries = 4000;

  Shape coarse_shape_;
  std::vector<Factor> factors_;
  bool keeps_scatter_ = false;
};

}  // namespace btd::detail
