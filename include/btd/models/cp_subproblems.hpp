#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "btd/kernels/khatri_rao.hpp"
#include "btd/objectives/subproblems.hpp"

namespace btd::detail {

/// CP by a dimension tree. The modes are split in two sides. One pass contracts the data with a
/// side's factors and serves every mode of the other side, so an iteration takes two passes at any
/// order.
template <Real S>
class CPSubproblems final : public Subproblems<S> {
 public:
  CPSubproblems(const DataRef<S>& data, Index rank) : Subproblems<S>(describe(data, rank), data) {
    CPSubproblems::set_data({data});
  }

  void set_data(const ScaledData<S>& data) override {
    Subproblems<S>::set_data(data);
    split_modes();
  }

  /// G is the entrywise product of the other factors' X'X.
  void gram(int factor, FactorSet<S>& factors, Gram<S>& G) override {
    const Index rank = factors.value(factor).cols;
    const MatrixRef<double> product = gram_.resize(rank, rank);
    fill(product, 1);
    for (int f = 0; f < factors.size(); ++f) {
      if (f == factor) continue;
      const double* const other = factors.self_gram(f).data;
      for (Index k = 0; k < rank * rank; ++k) product.data[k] *= other[k];
    }
    G.set(0, product);
  }

  void product(int factor, FactorSet<S>& factors, MatrixRef<S> M) override {
    const bool is_inner = inner_.position_of(factor) < inner_.modes.size();
    Side& side = is_inner ? inner_ : outer_;
    Side& other = is_inner ? outer_ : inner_;
    if (side.version != other.latest_version(factors)) {
      const MatrixRef<const S> K = other.khatri_rao(factors);
      const MatrixRef<S> T = side.values.resize(is_inner ? Y_.length : Y_.fibres(), M.cols);
      is_inner ? assign(T, Y_.transposed_times(K, factors.sum(), factors.threads()))
               : Y_.times(K, T, factors.threads());
      side.version = other.latest_version(factors);
    }
    if (side.modes.size() == 1) return assign(M, side.values.ref());
    kernels::contract_columns(side.values.ref(), side.operands(factors, factor),
                              side.position_of(factor), M, factors.threads());
  }

  double squared_residual(FactorSet<S>& factors) override {
    return Y_.squared_residual(outer_.khatri_rao(factors), inner_.khatri_rao(factors), transposed_,
                               factors.sum(), factors.threads());
  }

 private:
  struct Side {
    std::vector<int> modes;  ///< In memory order.
    /// The data contracted with the other side's factors, as of `version`. While that is 0, this
    /// side's own Khatri-Rao product, which has the same size.
    MatrixBuffer<S> values;
    std::uint64_t version = 0;
    std::array<MatrixRef<const S>, max_order> matrices;

    [[nodiscard]] std::size_t position_of(int mode) const {
      return static_cast<std::size_t>(std::find(modes.begin(), modes.end(), mode) - modes.begin());
    }

    [[nodiscard]] std::uint64_t latest_version(const FactorSet<S>& factors) const {
      std::uint64_t latest = 0;
      for (const int mode : modes) latest = std::max(latest, factors.version(mode));
      return latest;
    }

    kernels::Matrices<S> operands(FactorSet<S>& factors, int skipped = -1) {
      for (std::size_t k = 0; k < modes.size(); ++k) {
        if (modes[k] != skipped) matrices[k] = factors.operand(modes[k]);
      }
      return {matrices.data(), modes.size()};
    }

    MatrixRef<const S> khatri_rao(FactorSet<S>& factors) {
      if (modes.size() == 1) return factors.operand(modes.front());
      version = 0;
      return kernels::khatri_rao(operands(factors), values, factors.threads());
    }
  };

  static Subproblems<S>::Structure describe(const DataRef<S>& data, Index rank) {
    const Shape shape = data.whole_shape();
    typename Subproblems<S>::Structure structure{.links = {{}}};
    for (int d = 0; d < shape.order(); ++d) {
      structure.layouts.push_back(
          FactorLayout::matrix(mode(d), data.shape()[d], rank, data.slab.of_matrix(d)));
      structure.links.front().push_back({d, 1});
      structure.factor_of_mode.push_back(d);
    }
    if (shape.order() == 2) structure.streamed = shape[1] >= shape[0] ? 1 : 0;
    return structure;
  }

  /// The inner side is the run of modes in memory that keeps both sides' matrices smallest. Its
  /// matrix weighs more, since every tile of the data adds to all of it.
  void split_modes() {
    const DataRef<S>& data = this->data().values;
    const Shape modes = modes_by_stride(data.strides());
    const auto size_at = [&](int k) { return data.shape()[static_cast<int>(modes[k])]; };
    Index least = std::numeric_limits<Index>::max();
    Index before = 1;
    for (int first = 0; first < data.order(); before *= size_at(first++)) {
      Index length = 1;
      for (int last = first; last < data.order() - (first == 0 ? 1 : 0); ++last) {
        length *= size_at(last);
        const Index cost = 4 * length + data.size() / length;
        if (cost >= least) continue;
        least = cost;
        Y_ = {data.data(), before, length, data.size() / (before * length), this->data().scale};
        Y_.decoder = data.decoder;
        inner_ = {};
        outer_ = {};
        for (int k = 0; k < data.order(); ++k) {
          (first <= k && k <= last ? inner_ : outer_).modes.push_back(static_cast<int>(modes[k]));
        }
      }
    }
  }

  kernels::Unfolding<S> Y_;  ///< A row for each index of the outer side.
  Side inner_;
  Side outer_;
  MatrixBuffer<double> gram_;
  MatrixBuffer<S> transposed_;
};

}  // namespace btd::detail
