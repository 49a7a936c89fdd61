#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "btd/kernels/symmetric.hpp"
#include "btd/kernels/unfolding.hpp"

namespace btd {

/// Ways to bound the curvature of a block, by one constant L[r] per column.
enum class Curvature : std::uint8_t {
  spectral_norm,  ///< |G|_2 for every column: the Lipschitz constant of the whole block.
  row_sums,       ///< sum_s |G[r,s]|: a diagonal that dominates G, for all columns at once.
  diagonal,       ///< G[r,r]: the Lipschitz constant of column r alone.
};

/// The Hessian of a block's least-squares problem, X -> X G. For a Tucker core it also mixes the
/// rows, as a Kronecker product that is never formed.
template <Real S>
class Gram {
 public:
  /// Starts a new value. `frozen` leading components are left out of all but `exact`.
  void reset(int kronecker_factors, Index frozen) {
    factors_.resize(static_cast<std::size_t>(kronecker_factors));
    frozen_ = frozen;
    known_curvatures_ = {};
    has_inverse_ = false;
  }

  /// Sets a Kronecker factor. They run from the block's fastest mode to its columns, which are
  /// last.
  void set(int index, MatrixRef<const double> G) {
    Factor& factor = detail::at(factors_, index);
    detail::assign(factor.exact.resize(G.rows, G.cols), G);
    detail::assign(factor.rounded.resize(G.rows, G.cols), G);
  }

  [[nodiscard]] int kronecker_factors() const { return static_cast<int>(factors_.size()); }
  [[nodiscard]] bool mixes_rows() const { return factors_.size() > 1; }
  [[nodiscard]] MatrixRef<const double> exact(int index) const {
    return detail::at(factors_, index).exact.ref();
  }

  [[nodiscard]] MatrixRef<const S> rounded(int index) const {
    return detail::at(factors_, index).rounded.ref();
  }

  /// G among the free components.
  [[nodiscard]] MatrixRef<const S> matrix() const {
    return free_block(factors_.back().rounded.ref());
  }

  /// M -= X_frozen G[frozen, free], which leaves a problem in the free components alone.
  void subtract_frozen(MatrixRef<S> M, MatrixIn<S> X) const {
    if (frozen_ == 0) return;
    const MatrixRef<const S> G = factors_.back().rounded.ref().middle_rows(0, frozen_);
    kernels::multiply(M, X.middle_cols(0, frozen_), G.middle_cols(frozen_, M.cols), -1,
                      kernels::Into::add);
  }

  /// out += alpha X G
  void add_product(MatrixRef<S> out, MatrixIn<S> X, S alpha) const {
    add_product_of(&Factor::rounded, matrix(), out, X, alpha);
  }

  /// Of `matrix()`, after `prepare_inverse`.
  [[nodiscard]] MatrixRef<const S> inverse() const { return factors_.back().inverse.ref(); }

  /// out += X inverse(G), after `prepare_inverse`.
  void add_solution(MatrixRef<S> out, MatrixIn<S> X) const {
    add_product_of(&Factor::inverse, inverse(), out, X, 1);
  }

  /// A ridge at the level of rounding makes a singular G harmless.
  [[gnu::noinline]] void prepare_inverse() {
    if (std::exchange(has_inverse_, true)) return;
    for (Factor& factor : factors_) {
      const MatrixRef<const double> G = free_block(factor.exact.ref());
      const MatrixRef<double> inverted = work_.resize(G.rows, G.cols);
      detail::assign(inverted, G);
      const double epsilon = std::numeric_limits<S>::epsilon();
      // Rounding errors grow by every factor's inverse, so they share the allowance.
      kernels::invert_gram(inverted,
                           std::pow(std::is_same_v<S, float> ? 64 * epsilon : 1e4 * epsilon,
                                    1.0 / kronecker_factors()));
      detail::assign(factor.inverse.resize(G.rows, G.cols), inverted);
    }
  }

  /// An estimate of the condition number of G once its diagonal is scaled to ones: its largest row
  /// sum times the largest diagonal entry of its inverse.
  double conditioning() {
    prepare_inverse();
    const MatrixRef<const S> G = matrix();
    const MatrixRef<double> norms = work_.resize(G.rows, 1);
    for (Index r = 0; r < G.cols; ++r) norms(r, 0) = std::sqrt(static_cast<double>(G(r, r)));
    double largest = 0;
    double inflation = 0;
    for (Index r = 0; r < G.cols; ++r) {
      double sum = 0;
      for (Index s = 0; s < G.rows; ++s) {
        if (G(s, r) != 0)
          sum += static_cast<double>(std::abs(G(s, r))) / (norms(r, 0) * norms(s, 0));
      }
      largest = std::max(largest, sum);
      inflation = std::max<double>(inflation, G(r, r) * inverse()(r, r));
    }
    return largest * inflation;
  }

  /// L[r] for each free component, as a column.
  [[gnu::noinline]] MatrixRef<const double> curvature(Curvature kind) {
    const auto slot = static_cast<Index>(kind);
    const MatrixRef<const double> G = free_block(factors_.back().exact.ref());
    const MatrixRef<double> L = curvatures_.resize(G.cols, 3).col(slot);
    if (std::exchange(detail::at(known_curvatures_, slot), true)) return L;
    detail::fill(
        L, kind == Curvature::spectral_norm ? factors_.back().eigen.largest_eigenvalue(G) : 0);
    for (Index r = 0; r < G.cols; ++r) {
      if (kind == Curvature::diagonal) L(r, 0) = G(r, r);
      for (Index s = 0; s < G.rows && kind == Curvature::row_sums; ++s)
        L(r, 0) += std::abs(G(s, r));
    }
    for (int k = 0; k + 1 < kronecker_factors(); ++k) {
      kernels::multiply_by(L, detail::at(factors_, k).eigen.largest_eigenvalue(exact(k)));
    }
    return L;
  }

 private:
  struct Factor {
    detail::MatrixBuffer<double> exact;
    detail::MatrixBuffer<S> rounded;
    detail::MatrixBuffer<S> inverse;
    kernels::SymmetricEigen eigen;
  };

  template <Real T>
  [[nodiscard]] MatrixRef<const T> free_block(MatrixRef<T> G) const {
    return G.middle_rows(frozen_, G.rows - frozen_).middle_cols(frozen_, G.cols - frozen_);
  }

  [[gnu::noinline]] void add_product_of(detail::MatrixBuffer<S> Factor::* member,
                                        MatrixRef<const S> last, MatrixRef<S> out,
                                        MatrixRef<const S> X, S alpha) const {
    if (!mixes_rows()) return kernels::multiply(out, X, last, alpha, kernels::Into::add);
    // Each product moves the fastest mode to the back, so all of them restore the layout.
    const Index size = X.rows * X.cols;
    const MatrixRef<S> halves = detail::scratch_matrix<S, Gram>(size, 2);
    const S* in = X.data;
    for (int k = 0; k < kronecker_factors(); ++k) {
      const MatrixRef<const S> G = (detail::at(factors_, k).*member).ref();
      const MatrixRef<S> rotated{&halves(0, k % 2), size / G.rows, G.rows};
      kernels::Unfolding<S>{in, 1, G.rows, rotated.rows}.times(0, G, rotated);
      in = rotated.data;
    }
    kernels::add_multiple(out.flat(), alpha, {in, size, 1});
  }

  std::vector<Factor> factors_;
  detail::MatrixBuffer<double> curvatures_;
  detail::MatrixBuffer<double> work_;
  std::array<bool, 3> known_curvatures_{};
  Index frozen_ = 0;
  bool has_inverse_ = false;
};

}  // namespace btd
