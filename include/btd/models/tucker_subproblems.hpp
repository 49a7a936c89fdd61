#pragma once

#include <array>
#include <limits>

#include "btd/kernels/mode_products.hpp"
#include "btd/objectives/subproblems.hpp"

namespace btd::detail {

/// Tucker by a dimension tree. The modes are split in two halves. Each half's products start by
/// contracting the data along the other half, so an iteration takes two passes at any order.
/// Factor d is the matrix of mode d, and the core comes last.
template <Real S>
class TuckerSubproblems final : public Subproblems<S> {
 public:
  TuckerSubproblems(const DataRef<S>& data, const Shape& ranks)
      : Subproblems<S>(describe(data, ranks), data), ranks_(ranks) {
    TuckerSubproblems::set_data({data});
  }

  void set_data(const ScaledData<S>& data) override {
    Subproblems<S>::set_data(data);
    for (kernels::ModeProducts<S>& half : halves_) half.forget();
    split_modes();
  }

  /// For the core, G is the Kronecker product of every A'A. For mode n, it is B_(n) C_(n)', where
  /// C is the core B times A'A along every other mode.
  void gram(int factor, FactorSet<S>& factors, Gram<S>& G) override {
    if (factor == order()) {
      for (int k = 0; k < order(); ++k) G.set(k, factors.self_gram((k + 1) % order()));
      return;
    }
    small_.start({factors.tensor(order())});
    for (int d = 0; d < order(); ++d) {
      if (d == factor) continue;
      assign(matrix_.resize(ranks_[d], ranks_[d]), factors.self_gram(d));
      small_.contract(d, matrix_.ref(), factors.threads());
    }
    const MatrixRef<double> product = times_core(small_.result(), factor, factors);
    for (Index r = 0; r < product.cols; ++r) {
      for (Index s = 0; s < r; ++s) product(r, s) = product(s, r);
    }
    G.set(0, product);
  }

  void product(int factor, FactorSet<S>& factors, MatrixRef<S> M) override {
    const int kept = std::min(factor, order() - 1);
    const bool in_first_half = kept < split_;
    kernels::ModeProducts<S>& chain = at(halves_, in_first_half ? 0 : 1);
    const auto contract = [&](int d) {
      chain.contract(d, factors.operand(d), factors.threads(), factors.version(d));
    };
    chain.start(this->data().values, this->data().scale);
    for (const bool own_half : {false, true}) {
      for (const Index listed : by_shrinkage_) {
        const int d = static_cast<int>(listed);
        if (d != kept && ((d < split_) == in_first_half) == own_half) contract(d);
      }
    }
    if (factor < order()) return assign(M, times_core(chain.result(), factor, factors));
    contract(kept);
    copy(chain.result(), factors.layout(factor).tensor_of(M));
  }

  /// The model is X A' along the mode that shrinks most, so X is the smallest it can be.
  double squared_residual(FactorSet<S>& factors) override {
    const DataRef<S>& data = this->data().values;
    const int last = static_cast<int>(by_shrinkage_[0]);
    kernels::ModeProducts<S>& chain = halves_.front();
    chain.start({factors.tensor(order())});
    for (const Index listed : modes_by_stride(data.strides())) {
      const int d = static_cast<int>(listed);
      if (d != last) chain.expand(d, factors.value(d), factors.threads());
    }
    const MatrixRef<S> identity = matrix_.resize(ranks_[last], ranks_[last]);
    fill(identity, 0);
    for (Index r = 0; r < identity.cols; ++r) identity(r, r) = 1;
    chain.contract(last, identity, factors.threads());
    const kernels::Unfolding<S> Y = this->data().along(last);
    return Y.squared_residual({chain.result().data(), Y.fibres(), ranks_[last]},
                              factors.value(last), matrix_, factors.sum(), factors.threads());
  }

 private:
  static Subproblems<S>::Structure describe(const DataRef<S>& data, const Shape& ranks) {
    const Shape& shape = data.shape();
    typename Subproblems<S>::Structure structure{.kronecker_factor = shape.order()};
    for (int d = 0; d < shape.order(); ++d) {
      structure.layouts.push_back(
          FactorLayout::matrix(mode(d), shape[d], ranks[d], data.slab.of_matrix(d)));
      structure.links.push_back({{shape.order(), d}, {d, 1}});
      structure.factor_of_mode.push_back(d);
    }
    structure.layouts.push_back(FactorLayout::tensor(core, ranks, StorageOrder::column_major));
    return structure;
  }

  [[nodiscard]] int order() const { return ranks_.order(); }

  /// Splits where the first product of each half leaves the least.
  void split_modes() {
    const Shape& shape = this->data().values.shape();
    Shape left = ranks_;  // The entries that remain of the data after contracting each mode.
    for (int d = 0; d < order(); ++d) left[d] *= shape.count() / shape[d];
    by_shrinkage_ = modes_by_stride(left);
    Index least = std::numeric_limits<Index>::max();
    for (int split = 1; split < order(); ++split) {
      const Index* const middle = left.begin() + split;
      const Index cost =
          *std::min_element(left.begin(), middle) + *std::min_element(middle, left.end());
      if (cost < std::exchange(least, std::min(least, cost))) split_ = split;
    }
  }

  /// W_(mode) B_(mode)', for a W that has the core's size along every other mode.
  MatrixRef<double> times_core(const TensorRef<const S>& W, int mode, FactorSet<S>& factors) {
    const auto unfolded = kernels::Unfolding<S>::along(W, mode);
    const MatrixRef<S> B = matrix_.resize(unfolded.fibres(), ranks_[mode]);
    copy(factors.tensor(order()),
         TensorRef<S>(B.data, ranks_, kernels::strides_with_slowest(ranks_, W.strides(), mode)));
    return unfolded.transposed_times(B, factors.sum(), factors.threads());
  }

  Shape ranks_;
  Shape by_shrinkage_;
  int split_ = 1;  ///< The first mode of the second half.
  std::array<kernels::ModeProducts<S>, 2> halves_;
  kernels::ModeProducts<S> small_;
  MatrixBuffer<S> matrix_;
};

}  // namespace btd::detail
