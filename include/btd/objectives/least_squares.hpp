#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "btd/objectives/subproblems.hpp"

namespace btd {

/// A value of the objective, and how much of it may be rounding error.
struct ObjectiveValue {
  double value = 0;
  double noise = 0;
  bool entry_by_entry = false;
  /// The part of the value that a perfect fit would remove, penalties aside.
  double misfit = 0;
  double relative_error = 0;

  void transfer(detail::Archive& archive) {
    archive.numbers(value, noise, entry_by_entry, misfit, relative_error);
  }
};

/// The ratio of two norms, from their squares; or the first, if the second is zero.
inline double relative_size(double squared, double squared_reference) {
  return std::sqrt(squared / (squared_reference > 0 ? squared_reference : 1));
}

/// The objective 1/2 |model - Y|^2. It caches each factor's G and M, and knows when they are stale.
template <Real S>
class LeastSquares {
 public:
  LeastSquares(Subproblems<S>& model, detail::Threads threads)
      : model_(&model),
        factors_(model.structure().layouts, threads),
        caches_(model.structure().layouts.size()),
        true_data_(model.data()) {}

  [[nodiscard]] Subproblems<S>& model() const { return *model_; }
  FactorSet<S>& factors() { return factors_; }
  [[nodiscard]] const FactorSet<S>& factors() const { return factors_; }

  /// The data and its |Y|^2, even while a compressed copy stands in for it.
  [[nodiscard]] const ScaledData<S>& true_data() const { return true_data_; }
  [[nodiscard]] double squared_data_norm() const { return true_data_.squared_norm; }

  /// The processes that share the data, or null.
  [[nodiscard]] const detail::Team* team() const { return true_data_.values.slab.team; }

  /// Fits scale * Y, whose squared norm is given, in place of Y.
  void scale_data(S scale, double squared_norm) {
    true_data_.scale = scale;
    true_data_.squared_norm = squared_norm;
    use_data(true_data_);
  }

  /// How many leading components of a factor stay as they are.
  [[nodiscard]] Index frozen(int f) const { return detail::at(caches_, f).frozen; }
  void freeze(int f, Index components) { cache(f).frozen = components; }

  /// Swaps in other data. `bases` has an entry per factor, or none for the true data.
  void use_data(const ScaledData<S>& data, const std::vector<detail::MatrixBuffer<S>>& bases = {}) {
    model_->set_data(data);
    compressed_ = !bases.empty();
    for (int f = 0; f < factors_.size(); ++f) {
      factors_.set_basis(f, compressed_ ? detail::at(bases, f).ref() : MatrixRef<S>{});
      changed(f);
    }
  }
  [[nodiscard]] bool compressed() const { return compressed_; }

  /// Call after writing to a factor.
  [[gnu::noinline]] void changed(int f) {
    factors_.touch(f);
    for (int other = 0; other < factors_.size(); ++other) {
      if (other != f) cache(other).has_gram = cache(other).has_product = false;
    }
  }

  [[gnu::noinline]] Gram<S>& gram(int f) {
    Cache& entry = cache(f);
    if (!std::exchange(entry.has_gram, true)) {
      const FactorLayout& layout = factors_.layout(f);
      entry.gram.reset(f == model_->structure().kronecker_factor ? layout.shape.order() : 1,
                       entry.frozen < layout.components() ? entry.frozen : 0);
      model_->gram(f, factors_, entry.gram);
    }
    return entry.gram;
  }

  [[nodiscard]] bool has_product(int f) const { return detail::at(caches_, f).has_product; }

  [[gnu::noinline]] MatrixRef<S> product(int f) {
    if (!has_product(f)) store_product(f, [&](MatrixRef<S> M) { model_->product(f, factors_, M); });
    return cache(f).product.ref();
  }

  /// Caches the M that `compute(M)` writes, first taking it back from compressed coordinates.
  template <std::invocable<MatrixRef<S>> Compute>
  void store_product(int f, Compute compute) {
    const MatrixRef<S> X = factors_.value(f);
    const MatrixRef<const S> basis = factors_.basis(f);
    const MatrixRef<S> M = cache(f).product.resize(X.rows, X.cols);
    const MatrixRef<S> share = basis.data != nullptr ? work_.resize(basis.cols, X.cols) : M;
    compute(share);
    // The rows that lie along a slab need no other slab.
    if (factors_.layout(f).slab.team == nullptr)
      detail::total(model_->data().values.slab.team, share);
    if (basis.data != nullptr) kernels::multiply(M, basis, work_.ref());
    cache(f).has_product = true;
  }

  /// Declares the cached M current, for a caller that has brought it up to date in place.
  void keep_product(int f) { cache(f).has_product = true; }

  /// M - X G for the free components: the negative gradient. It lasts until the next call of a
  /// method of this class.
  MatrixRef<S> descent(int f) {
    const MatrixRef<const S> X = factors_.value(f);
    const Index first = frozen(f);
    const MatrixRef<const S> M = product(f).middle_cols(first, X.cols - first);
    const Gram<S>& G = gram(f);
    const MatrixRef<S> direction = work_.resize(M.rows, M.cols);
    detail::assign(direction, M);
    G.subtract_frozen(direction, X);
    G.add_product(direction, X.middle_cols(first, M.cols), -1);
    return direction;
  }

  /// |model|^2 = <G, X'X>, seen from factor f.
  double squared_model_norm(int f) {
    const Gram<S>& G = gram(f);
    if (!G.mixes_rows()) return kernels::inner_product<double>(G.exact(0), factors_.self_gram(f));
    const MatrixRef<const S> X = factors_.value(f);
    const MatrixRef<S> XG = detail::scratch_matrix<S, LeastSquares>(X.rows, X.cols);
    detail::fill(XG, 0);
    G.add_product(XG, X, 1);
    return kernels::inner_product<S>(XG, X);
  }

  /// 1/2 (|Y|^2 - 2 <M, X> + |model|^2) from whichever M is at hand, so at no cost in passes. Where
  /// that cancels down to rounding, the true data gives the value entry by entry.
  [[gnu::noinline]] ObjectiveValue value() {
    const int f = cheapest_factor();
    const double cross =
        factors_.layout(f).total(kernels::inner_product<S>(product(f), factors_.value(f)));
    const double model = squared_model_norm(f);
    const double expanded = (true_data_.squared_norm - 2 * cross + model) / 2;
    // Sums in double are the only error for double data; for float they are exact beside the rest.
    const double noise = (epsilon / 2 + 8 * std::numeric_limits<double>::epsilon()) *
                         std::max(true_data_.squared_norm, model);
    if (compressed_ || (expanded > 1000 * noise && !exact_values_ && !terms_cancel(f)))
      return valued(std::max(expanded, 0.0), noise, false);
    return exact_value();
  }

  /// Makes `value` go entry by entry from now on.
  void require_exact_values() { exact_values_ = true; }

  ObjectiveValue exact_value() {
    const double squared = detail::total(team(), model_->squared_residual(factors_));
    return valued(squared / 2, epsilon * std::sqrt(squared) * std::sqrt(true_data_.squared_norm),
                  true);
  }

  /// The sums over the data that are at hand, for factors that are already in place.
  void transfer(detail::Archive& archive) {
    archive.numbers(exact_values_);
    for (int f = 0; f < factors_.size(); ++f) {
      factors_.transfer_self_gram(archive, f);
      archive.numbers(cache(f).has_product);
      const MatrixRef<S> X = factors_.value(f);
      if (has_product(f)) archive.entries(cache(f).product.resize(X.rows, X.cols));
    }
  }

 private:
  static constexpr double epsilon = std::numeric_limits<S>::epsilon();

  struct Cache {
    Gram<S> gram;
    detail::MatrixBuffer<S> product;
    Index frozen = 0;
    bool has_gram = false;
    bool has_product = false;
  };

  [[nodiscard]] ObjectiveValue valued(double value, double noise, bool entry_by_entry) const {
    return {value, noise, entry_by_entry, value, relative_size(2 * value, true_data_.squared_norm)};
  }

  Cache& cache(int f) { return detail::at(caches_, f); }

  /// Whether the components are far larger than their sum, so that the expanded form loses digits.
  bool terms_cancel(int f) {
    const Gram<S>& G = gram(f);
    if (G.mixes_rows()) return false;
    const MatrixRef<const double> own = factors_.self_gram(f);
    double sizes = 0;
    for (Index r = 0; r < own.cols; ++r) sizes += G.exact(0)(r, r) * own(r, r);
    return sizes > 1000 * true_data_.squared_norm;
  }

  [[nodiscard]] int cheapest_factor() const {
    for (int f = factors_.size() - 1; f >= 0; --f) {
      if (has_product(f)) return f;
    }
    return model_->structure().first_factor();
  }

  Subproblems<S>* model_;
  FactorSet<S> factors_;
  std::vector<Cache> caches_;
  ScaledData<S> true_data_;
  detail::MatrixBuffer<S> work_;

  bool compressed_ = false;
  bool exact_values_ = false;
};

}  // namespace btd
