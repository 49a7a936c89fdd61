#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "btd/kernels/logarithm.hpp"
#include "btd/objectives/loss.hpp"

// The library's losses. Each is written once, on vectors. Its curvature is that of a parabola that
// makes a Newton step descend.

namespace btd {
namespace losses {

/// Makes a loss on vectors a Loss.
template <class L>
class OnVectors {
 public:
  [[nodiscard]] double value(double y, double m) const {
    Vector out;
    self().value_of(out, y - Vector{}, m - Vector{}, detail::LossScales<double>{});
    return out[0];
  }

  [[nodiscard]] double derivative(double y, double m) const {
    Vector first;
    Vector second;
    self().slopes_of(first, second, y - Vector{}, m - Vector{}, detail::LossScales<double>{});
    return first[0];
  }

  [[nodiscard]] Bounds domain() const { return self().traits().domain; }
  [[nodiscard]] Bounds data_domain() const { return self().traits().data; }
  [[nodiscard]] std::string name() const { return self().traits().name; }

 private:
  friend L;
  using Vector = kernels::Simd<double, 16>::Vector;

  constexpr OnVectors() = default;
  [[nodiscard]] const L& self() const { return static_cast<const L&>(*this); }
};

/// (m - y)^2 / 2
struct L2 : OnVectors<L2> {
  constexpr L2() = default;

  static detail::LossTraits traits() { return {.name = "l2", .degree = 2, .majorized = true}; }

  template <class V, class Scales>
  [[gnu::always_inline]] static void value_of(V& out, const V& y, const V& m,
                                              const Scales& /*scales*/) {
    out = (m - y) * (m - y) / 2;
  }

  template <class V, class Scales>
  [[gnu::always_inline]] static void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                               const Scales& /*scales*/) {
    derivative = m - y;
    curvature = V{} + 1;
  }
};

/// |m - y|. It is minimized with a parabola in place of its kink, which narrows as the fit settles.
struct L1 : OnVectors<L1> {
  constexpr L1() = default;

  static detail::LossTraits traits() {
    return {.name = "l1", .degree = 1, .majorized = true, .smoothed = true, .robust = true};
  }

  template <class V, class Scales>
  [[gnu::always_inline]] static void value_of(V& out, const V& y, const V& m,
                                              const Scales& scales) {
    const auto width = scales.smoothing * scales.typical + scales.floor;
    const V size = kernels::larger(m - y, y - m);
    out = kernels::if_below(size, width, (size * (1 / width) * size + (width - scales.floor)) / 2,
                            size);
  }

  template <class V, class Scales>
  [[gnu::always_inline]] static void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                               const Scales& scales) {
    const auto width = scales.smoothing * scales.typical + scales.floor;
    const V size = kernels::larger(m - y, y - m);
    curvature = 1 / kernels::larger(size, width);
    derivative = (m - y) * curvature;
  }
};

/// r^2 / 2 for r = |m - y| up to a threshold t, and t (r - t / 2) beyond.
class Huber : public OnVectors<Huber> {
 public:
  /// The threshold is in the units of the data. Unset, it is a tenth of the data's mean magnitude,
  /// outliers aside.
  constexpr explicit Huber(std::optional<double> threshold = {})
      : fixed_(threshold.value_or(0)), share_(threshold ? 0 : 0.1) {
    if (threshold && !(*threshold > 0 && *threshold < std::numeric_limits<double>::infinity())) {
      detail::refuse("Huber's threshold is ", *threshold, ", but must be positive and finite");
    }
  }

  [[nodiscard]] detail::LossTraits traits() const {
    return {.name = fixed_ > 0 ? detail::text("huber(", fixed_, ")") : "huber",
            .degree = 2,
            .majorized = true,
            .robust = true};
  }

  template <class V, class Scales>
  [[gnu::always_inline]] void value_of(V& out, const V& y, const V& m, const Scales& scales) const {
    const V size = kernels::larger(m - y, y - m);
    const V within = kernels::smaller(size, threshold(scales));
    out = within * (size - within / 2);
  }

  template <class V, class Scales>
  [[gnu::always_inline]] void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                        const Scales& scales) const {
    const V size = kernels::larger(m - y, y - m);
    curvature = kernels::if_above(size, threshold(scales), threshold(scales) / size, 1);
    derivative = (m - y) * curvature;
  }

 private:
  template <Real S>
  [[nodiscard]] S threshold(const detail::LossScales<S>& scales) const {
    return static_cast<S>(fixed_ * scales.data_scale + share_ * scales.typical);
  }

  // One of these is 0. A sum spares the kernel a branch.
  double fixed_;
  double share_;  ///< Of the typical magnitude.
};

/// y log(y / m) - y + m, for counts. Where m falls by no more than two thirds, the loss stays below
/// the parabola of twice its curvature, which is all that a full Newton step needs to descend.
struct KL : OnVectors<KL> {
  constexpr KL() = default;

  static detail::LossTraits traits() {
    return {.name = "kl",
            .domain = {0},
            .data = {0},
            .degree = 1,
            .majorized = true,
            .least_ratio = 1.0 / 3,
            .linear_at_zero = true};
  }

  template <class V, Real S>
  [[gnu::always_inline]] static void value_of(V& out, const V& y, const V& m,
                                              const detail::LossScales<S>& scales) {
    const V count = kernels::if_at_least(y, scales.floor, y, 0);
    V logarithm = count / (m + scales.floor);
    kernels::take_log<S>(logarithm);
    out = count * logarithm + (m - count);
  }

  template <class V, class Scales>
  [[gnu::always_inline]] static void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                               const Scales& scales) {
    const V inverse = 1 / (m + scales.floor);
    const V ratio = kernels::if_at_least(y, scales.floor, y * inverse, 0);
    derivative = 1 - ratio;
    curvature = ratio * inverse;
  }
};

/// y / m - log(y / m) - 1, for power spectra. The concave log lies below its tangent, so only y / m
/// needs a parabola.
struct ItakuraSaito : OnVectors<ItakuraSaito> {
  constexpr ItakuraSaito() = default;

  static detail::LossTraits traits() {
    return {.name = "itakura-saito",
            .domain = {0},
            .data = {std::numeric_limits<double>::min()},
            .degree = 0,
            .majorized = true,
            .least_ratio = 0.5};
  }

  template <class V, Real S>
  [[gnu::always_inline]] static void value_of(V& out, const V& y, const V& m,
                                              const detail::LossScales<S>& scales) {
    const V ratio = (y + scales.floor) / (m + scales.floor);
    V logarithm = ratio;
    kernels::take_log<S>(logarithm);
    out = ratio - 1 - logarithm;
  }

  template <class V, class Scales>
  [[gnu::always_inline]] static void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                               const Scales& scales) {
    const V inverse = 1 / (m + scales.floor);
    const V ratio = (y + scales.floor) * inverse;
    derivative = (1 - ratio) * inverse;
    curvature = 2 * ratio * inverse * inverse;
  }
};

/// -y log m - (1 - y) log(1 - m), for proportions and bits. The factors' signs keep m above 0, and
/// a barrier that fades as the fit settles keeps it below 1.
struct CrossEntropy : OnVectors<CrossEntropy> {
  constexpr CrossEntropy() = default;

  static detail::LossTraits traits() {
    return {.name = "cross-entropy",
            .domain = {0, 1},
            .data = {0, 1},
            .least_ratio = 1.0 / 3,
            .smoothed = true};
  }

  template <class V, Real S>
  [[gnu::always_inline]] static void value_of(V& out, const V& y, const V& m,
                                              const detail::LossScales<S>& scales) {
    V below = m + scales.floor;
    const V share = m / (1 + rounding<S>);
    V above = kernels::if_below(share, 1 - rounding<S>, 1 - share, rounding<S>);
    // What the subtraction lost, which is all of a small share.
    const V lost = kernels::if_below(share, S{0.5}, ((1 - above) - share) / above, 0);
    // A steep wall comes before the infinite one, so that no step ends within rounding of that.
    const V excess = kernels::if_above(share, 1, (share - 1) / rounding<S>, 0);
    const V outside = kernels::if_below(excess, 64, excess, std::numeric_limits<S>::infinity());
    kernels::take_log<S>(below);
    kernels::take_log<S>(above);
    out = outside - y * below - (1 - y + scales.smoothing) * (above + lost);
  }

  template <class V, Real S>
  [[gnu::always_inline]] static void slopes_of(V& derivative, V& curvature, const V& y, const V& m,
                                               const detail::LossScales<S>& scales) {
    const V below = 1 / (m + scales.floor);
    const V above = 1 / (kernels::if_below(m, 1, 1 - m, 0) + rounding<S>);
    const V rest = 1 - y + scales.smoothing;
    derivative = rest * above - y * below;
    curvature = rest * above * above + y * below * below;
  }

 private:
  /// How far a mixture of ones may pass 1.
  template <Real S>
  static constexpr S rounding = 16 * std::numeric_limits<S>::epsilon();
};

}  // namespace losses

inline constexpr losses::L2 l2_loss;
inline constexpr losses::L1 l1_loss;
inline constexpr losses::KL kl_loss;
inline constexpr losses::ItakuraSaito itakura_saito_loss;
inline constexpr losses::CrossEntropy cross_entropy_loss;
constexpr losses::Huber huber_loss(std::optional<double> threshold = {}) {
  return losses::Huber(threshold);
}

namespace detail {

template <Real S, Loss L>
std::shared_ptr<const AnyLoss<S>> hold_loss(const L& loss) {
  if constexpr (std::derived_from<L, losses::OnVectors<L>>) {
    return std::make_shared<HeldLoss<S, L>>(loss);
  } else {
    return std::make_shared<HeldLoss<S, LaneByLane<L>>>(LaneByLane<L>(loss));
  }
}

}  // namespace detail
}  // namespace btd
