#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "btd/objectives/dense_pass.hpp"
#include "btd/objectives/sparse_pass.hpp"
#include "btd/update/objective_terms.hpp"
#include "btd/update/row_newton.hpp"

namespace btd::detail {

/// A loss on a fit's data: its sizes, its value and its gradients.
template <Real S>
class LossMeasure {
 public:
  LossMeasure(Workspace<S>& workspace, const ObjectiveTerms<S>& terms)
      : workspace_(&workspace), terms_(&terms) {
    const S scale = workspace.true_data().scale;
    scales_.data_scale = traits().degree ? scale : 1;
    scales_.model_scale = traits().degree ? 1 : 1 / scale;
    scales_.typical =
        terms.mean_magnitude > 0 ? static_cast<S>(terms.mean_magnitude * scales_.data_scale) : 1;
    scales_.floor = traits().degree == 0
                        ? static_cast<S>(terms.least_magnitude * scales_.data_scale *
                                         (std::is_same_v<S, float> ? 1e-6 : 2e-16))
                        : scales_.typical * static_cast<S>(std::is_same_v<S, float> ? 1e-9 : 2e-16);
    scales_.floor = std::max(scales_.floor, std::sqrt(std::numeric_limits<S>::min()));
    if (traits().domain.lower == 0) scales_.least = 0;
    measure_data();
    if (traits().smoothed) scales_.smoothing = static_cast<S>(0.1);
    if (terms.sparse) {
      pass_ = std::make_unique<SparsePass<S>>(workspace.model(), workspace.factors(), *terms.sparse,
                                              *terms.loss, scales_);
    } else {
      pass_ = std::make_unique<DensePass<S>>(workspace.model(), workspace.factors(), terms.observed,
                                             terms.weights, *terms.loss, scales_);
    }
  }

  LossMeasure(const LossMeasure&) = delete;
  LossMeasure& operator=(const LossMeasure&) = delete;
  ~LossMeasure() = default;

  [[nodiscard]] const LossTraits& traits() const { return terms_->loss->traits(); }
  [[nodiscard]] double reference() const { return reference_; }
  [[nodiscard]] double squared_observed() const { return squared_observed_; }

  /// Factor f runs along mode f in each of the library's models.
  const EntryPass<S>& along(int f) {
    std::uint64_t version = 0;
    for (int other = 0; other < workspace_->size(); ++other) {
      if (other != f) version = std::max(version, workspace_->factors().version(other));
    }
    if (std::exchange(prepared_, std::pair(f, version)) != std::pair(f, version)) pass_->prepare(f);
    return *pass_;
  }

  ObjectiveValue value(bool exact) {
    const S smoothing = scales_.smoothing;
    if (exact) scales_.smoothing = 0;
    const std::pair state(workspace_->factors().latest_version(), scales_.smoothing);
    if (std::exchange(valued_, state) != state) value_ = measure();
    scales_.smoothing = smoothing;
    return value_;
  }

  /// In the free components.
  void gradient(int f, MatrixRef<S> out) {
    const Threads threads = workspace_->factors().threads();
    if (f == workspace_->model().structure().kronecker_factor) {
      const int mode = longest_mode();
      return along(mode).core_gradient(workspace_->matrix(mode),
                                       workspace_->layout(f).tensor_of(out), threads);
    }
    const EntryPass<S>& pass = along(f);
    for_each_row_tile(
        pass, out.cols, threads, [&](int /*part*/, Index first, Index count, Threads within) {
          pass.run(first, workspace_->matrix(f).middle_rows(first, count), workspace_->frozen(f),
                   RowSums::gradient, out.middle_rows(first, count), within);
        });
  }

  /// Narrows the smoothing once an iteration gains little beside the bias that it causes.
  bool smooths_less_after(double fall) {
    constexpr double narrowest = 100 * std::numeric_limits<S>::epsilon();
    if (scales_.smoothing < narrowest || fall > 1e-3 * scales_.smoothing * reference_) return false;
    scales_.smoothing /= 3;
    return true;
  }

  void transfer(Archive& archive) { archive.numbers(scales_.smoothing); }

 private:
  [[nodiscard]] int longest_mode() const {
    const Shape shape = workspace_->model().data().values.whole_shape();
    return static_cast<int>(std::max_element(shape.begin(), shape.end()) - shape.begin());
  }

  ObjectiveValue measure() {
    const int mode = longest_mode();
    const EntryPass<S>& pass = along(mode);
    const MatrixRef<const S> X = workspace_->matrix(mode);
    const Threads threads = workspace_->factors().threads();
    sum_.reset(threads.limit(), 2);
    for_each_row_tile(
        pass, X.cols, threads, [&](int part, Index first, Index count, Threads within) {
          const Misfit found =
              pass.run(first, X.middle_rows(first, count), 0, RowSums::none, {}, within);
          sum_.partial(part)(0, 0) += found.loss;
          sum_.partial(part)(1, 0) += found.squared_residual;
        });
    const MatrixRef<double> total = detail::total(workspace_->team(), sum_.total());
    const double value = traits().degree && total(0, 0) < 0 ? 0 : total(0, 0);
    const double size =
        traits().degree == 2 ? std::sqrt(2 * value * reference_) : reference_ / 2 + std::abs(value);
    return {value, std::isfinite(size) ? std::numeric_limits<S>::epsilon() * size : 0, true,
            std::abs(value - baseline_),
            relative_size(std::max(total(1, 0), 0.0), squared_observed_)};
  }

  /// The reference is 8 times the cost of modelling each y by y / 2, which for least squares is
  /// |Y|^2.
  void measure_data() {
    const DataRef<S> values =
        terms_->sparse ? DataRef<S>(terms_->sparse->nonzeros()) : terms_->observed;
    const Tiling tiles{values.size(), 2048, 16,
                       workspace_->factors().threads().for_work(20 * values.size())};
    const S scale = workspace_->true_data().scale;
    const auto lower = static_cast<S>(traits().domain.lower / scales_.model_scale);
    const auto upper = static_cast<S>(traits().domain.upper / scales_.model_scale);
    sum_.reset(tiles.parts, 3);
    for_each_tile(tiles, [&](int part, Index first, Index count) {
      const Entries<S> entries{values.run(first, count),
                               terms_->weights != nullptr ? terms_->weights + first : nullptr,
                               thread_scratch<S, LossMeasure>(count), nullptr, count};
      const auto cost_of = [&](S share) {
        for (Index k = 0; k < count; ++k)
          entries.model[k] = std::clamp(share * scale * entries.data[k], lower, upper);
        return terms_->loss->apply(entries, scales_).loss;
      };
      sum_.partial(part)(0, 0) += cost_of(0.5);
      if (!traits().degree) sum_.partial(part)(1, 0) += cost_of(1);
      if (terms_->filled.size() == 0) return;
      for (Index k = 0; k < count; ++k)
        entries.model[k] = observed_or<S>(0, entries.data[k], entries.weights, k);
      sum_.partial(part)(2, 0) += kernels::squared_norm<S>({entries.model, count, 1}, scale);
    });
    const MatrixRef<double> total = detail::total(workspace_->team(), sum_.total());
    squared_observed_ = terms_->filled.size() > 0 ? total(2, 0) : workspace_->squared_data_norm();
    baseline_ = std::isfinite(total(1, 0)) ? total(1, 0) : 0;
    reference_ = 8 * std::abs(total(0, 0) - baseline_);
    if (!std::isnormal(reference_)) reference_ = squared_observed_ > 0 ? squared_observed_ : 1;
  }

  Workspace<S>* workspace_;
  const ObjectiveTerms<S>* terms_;
  LossScales<S> scales_;
  std::unique_ptr<EntryPass<S>> pass_;
  Sum sum_;
  double reference_ = 1;
  double baseline_ = 0;  ///< The loss of a perfect fit.
  double squared_observed_ = 0;
  std::pair<int, std::uint64_t> prepared_;
  std::pair<std::uint64_t, S> valued_;
  ObjectiveValue value_;
};

}  // namespace btd::detail
