#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "btd/constraints/constraint.hpp"
#include "btd/kernels/simd.hpp"

namespace btd {

/// What it costs to model an entry y by m: `value(y, m)`, its `derivative(y, m)` in m, and the
/// `domain()` of m. Optional: `name()`; `data_domain()`, the bounds on y; and `curvature(y, m)`, a
/// positive estimate of the second derivative. All may be called from several threads.
template <class L>
concept Loss = requires(const L& loss, double y, double m) {
  { loss.value(y, m) } -> std::convertible_to<double>;
  { loss.derivative(y, m) } -> std::convertible_to<double>;
  { loss.domain() } -> std::convertible_to<Bounds>;
};

namespace detail {

/// What the solver may assume about a loss. The defaults suit any.
struct LossTraits {
  std::string name = "custom";
  Bounds domain = {};
  Bounds data = {};
  /// The loss is zero at m = y, and scaling both by c scales it by c to this power.
  std::optional<int> degree = {};
  /// A Newton step with its curvature always descends, if no entry of a factor falls below
  /// `least_ratio` of itself.
  bool majorized = false;
  double least_ratio = 0;
  /// It is minimized through a smooth version that tends to it.
  bool smoothed = false;
  /// It is meant for data with outliers.
  bool robust = false;
  /// loss(0, m) = m, so the zeros of sparse data add up in closed form.
  bool linear_at_zero = false;
};

/// The sizes that a loss needs from the data and the fit.
template <Real S>
struct LossScales {
  /// Far below any entry that matters. It keeps quotients finite.
  S floor = std::numeric_limits<S>::min();
  S typical = 1;  ///< The mean magnitude of the data.
  S smoothing = 0;
  /// Rounding may leave the model below its domain, and it is raised to this.
  S least = -std::numeric_limits<S>::infinity();
  S data_scale = 1;   ///< The loss sees this multiple of the data,
  S model_scale = 1;  ///< and this one of the model.
};

/// A run of entries. One is missing if it is NaN or has no weight.
template <Real S>
struct Entries {
  const S* data;
  const S* weights;  ///< Null for ones.
  S* model;          ///< Overwritten by the weighted loss, or by its derivative.
  S* curvature;      ///< Receives the weighted curvature. If null, the loss is wanted.
  Index count;
};

/// Gaps fall at random, so these two have no branch to mispredict.
template <Real S>
bool is_observed(S y, const S* weights, Index k) {
  return (std::abs(y) + 1) * (weights != nullptr ? weights[k] : 1) > 0;
}

template <Real S>
S observed_or(S filler, S y, const S* weights, Index k) {
  const S choices[2] = {filler, y};
  return choices[is_observed(y, weights, k) ? 1 : 0];
}

struct Misfit {
  double loss = 0;
  double squared_residual = 0;

  Misfit& operator+=(const Misfit& more) {
    loss += more.loss;
    squared_residual += more.squared_residual;
    return *this;
  }
};

/// Applies a loss that is written on vectors: `value_of(out, y, m, scales)` and
/// `slopes_of(derivative, curvature, y, m, scales)`.
template <Real S, class L, bool Slopes>
struct LossKernel {
  const L* loss;
  Entries<S> entries;
  LossScales<S> scales;

  template <int Bytes>
  [[gnu::always_inline]] Misfit run() const {
    using V = kernels::Simd<S, Bytes>;
    const LossKernel own = *this;
    typename V::Vector sums[2] = {};
    S tail[4][V::width];
    // The last entries are padded, and go through the same code.
    for (Index done = 0; done < entries.count;) {
      const Index left = entries.count - done;
      Entries<S> run{entries.data + done,
                     entries.weights != nullptr ? entries.weights + done : nullptr,
                     entries.model + done, Slopes ? entries.curvature + done : nullptr,
                     left - left % V::width};
      const Entries<S> place = run;
      if (left < V::width) {
        V::template pack<V::width>(tail[0], run.data, left, std::numeric_limits<S>::quiet_NaN());
        V::template pack<V::width>(tail[1], run.weights != nullptr ? run.weights : run.data, left);
        V::template pack<V::width>(tail[2], run.model, left, 1);
        run = {tail[0], run.weights != nullptr ? tail[1] : nullptr, tail[2], tail[3], V::width};
      }
      for (Index k = 0; k < run.count; k += V::width) own.template apply<Bytes>(run, k, sums);
      if (left < V::width) V::template unpack<V::width>(place.model, tail[2], left);
      if (left < V::width && Slopes) V::template unpack<V::width>(place.curvature, tail[3], left);
      done += run.count;
    }
    return {V::sum(sums[0]), V::sum(sums[1])};
  }

 private:
  template <int Bytes>
  [[gnu::always_inline]] void apply(const Entries<S>& run, Index k,
                                    kernels::Simd<S, Bytes>::Vector* sums) const {
    using V = kernels::Simd<S, Bytes>;
    using Vector = V::Vector;
    const Vector zero{};
    const Vector given = scales.data_scale * V::at(run.data + k).lanes;
    Vector m = scales.model_scale * V::at(run.model + k).lanes;
    m = kernels::if_below(m, scales.least, scales.least, m);
    Vector weight = zero + 1;
    if (run.weights != nullptr) weight = V::at(run.weights + k).lanes;
    weight = kernels::if_at_least(given, -std::numeric_limits<S>::infinity(), weight, 0);
    const Vector y = kernels::if_above(weight, 0, given, m);
    Vector first;
    if constexpr (Slopes) {
      Vector second;
      loss->slopes_of(first, second, y, m, scales);
      first *= scales.model_scale;
      second = second * scales.model_scale * scales.model_scale;
      V::at(run.curvature + k).lanes = kernels::if_above(weight, 0, weight * second, 0);
    } else {
      loss->value_of(first, y, m, scales);
      const Vector residual = (y - m) * (1 / scales.model_scale);
      sums[1] += residual * residual;
    }
    first = kernels::if_above(weight, 0, weight * first, 0);
    V::at(run.model + k).lanes = first;
    sums[0] += first;
  }
};

/// A user's loss, a lane at a time.
template <Loss L>
class LaneByLane {
 public:
  explicit LaneByLane(L loss) : loss_(std::move(loss)), domain_(loss_.domain()) {}

  [[nodiscard]] LossTraits traits() const {
    LossTraits found{
        .name = name_of(loss_), .domain = domain_, .least_ratio = domain_.lower == 0 ? 0.25 : 0};
    if constexpr (requires { loss_.data_domain(); }) found.data = loss_.data_domain();
    return found;
  }

  template <class Vector, Real S>
  [[gnu::always_inline]] void value_of(Vector& out, const Vector& y, const Vector& m,
                                       const LossScales<S>& scales) const {
    out = Vector{};
    for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(S); ++lane) {
      out[lane] = static_cast<S>(value_at(y[lane], m[lane], scales.floor));
    }
  }

  template <class Vector, Real S>
  [[gnu::always_inline]] void slopes_of(Vector& derivative, Vector& curvature, const Vector& y,
                                        const Vector& m, const LossScales<S>& scales) const {
    derivative = curvature = Vector{};
    for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(S); ++lane) {
      const auto [first, second] = slopes_at(y[lane], m[lane], scales.floor);
      derivative[lane] = static_cast<S>(first);
      curvature[lane] = static_cast<S>(second);
    }
  }

 private:
  /// Many losses are infinite on the edge of their domain.
  [[nodiscard]] double inside(double m, double floor) const {
    const auto margin = [&](double edge) {
      return std::isinf(edge) ? 0 : floor + 1e-15 * std::abs(edge);
    };
    return std::clamp(m, domain_.lower + margin(domain_.lower),
                      domain_.upper - margin(domain_.upper));
  }

  [[nodiscard]] double value_at(double y, double m, double floor) const {
    if (!domain_.contains({m, m})) return std::numeric_limits<double>::infinity();
    return loss_.value(y, inside(m, floor));
  }

  /// Unless the loss says, the curvature is that of the secant from m to y.
  [[nodiscard]] std::pair<double, double> slopes_at(double y, double m, double floor) const {
    m = inside(m, floor);
    const double first = loss_.derivative(y, m);
    if constexpr (requires { loss_.curvature(y, m); }) {
      return {first, loss_.curvature(y, m)};
    } else {
      const double least = 1e-6 * std::abs(m) + floor;
      double other = inside(y, floor);
      if (std::abs(other - m) < least)
        other = m + (inside(m + least, floor) == m + least ? least : -least);
      const double secant = std::abs((first - loss_.derivative(y, other)) / (m - other));
      // Where the loss is linear, the step must still be finite.
      return {first, std::max(secant, 1e-3 * std::abs(first / (m - other)))};
    }
  }

  L loss_;
  Bounds domain_;
};

/// A loss chosen at run time.
template <Real S>
class AnyLoss {
 public:
  virtual ~AnyLoss() = default;

  [[nodiscard]] const LossTraits& traits() const { return traits_; }
  /// The sums mean something only where the loss itself was asked for.
  [[nodiscard]] virtual Misfit apply(const Entries<S>& entries,
                                     const LossScales<S>& scales) const = 0;

 protected:
  explicit AnyLoss(LossTraits traits) : traits_(std::move(traits)) {}

 private:
  LossTraits traits_;
};

template <Real S, class L>
class HeldLoss final : public AnyLoss<S> {
 public:
  explicit HeldLoss(L loss) : AnyLoss<S>(loss.traits()), loss_(std::move(loss)) {}

  [[nodiscard]] Misfit apply(const Entries<S>& entries,
                             const LossScales<S>& scales) const override {
    if (entries.curvature == nullptr)
      return kernels::dispatch(LossKernel<S, L, false>{&loss_, entries, scales});
    return kernels::dispatch(LossKernel<S, L, true>{&loss_, entries, scales});
  }

 private:
  L loss_;
};

}  // namespace detail
}  // namespace btd
