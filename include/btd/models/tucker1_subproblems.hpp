#pragma once

#include "btd/objectives/subproblems.hpp"

namespace btd::detail {

/// Tucker-1 is the matrix problem Y = A B, with all modes but the first flattened as they lie in
/// memory. The factor with more rows is streamed, so an iteration reads the data once.
template <Real S>
class Tucker1Subproblems final : public Subproblems<S> {
 public:
  Tucker1Subproblems(const DataRef<S>& data, Index rank)
      : Subproblems<S>(describe(data, rank), flatten(data)) {}

  void gram(int factor, FactorSet<S>& factors, Gram<S>& G) override {
    G.set(0, factors.self_gram(1 - factor));
  }

  void product(int factor, FactorSet<S>& factors, MatrixRef<S> M) override {
    const MatrixRef<const S> other = factors.operand(1 - factor);
    if (factor == streamed()) return unfolding().times(other, M, factors.threads());
    assign(M, unfolding().transposed_times(other, factors.sum(), factors.threads()));
  }

  double squared_residual(FactorSet<S>& factors) override {
    return unfolding().squared_residual(factors.value(streamed()), factors.value(1 - streamed()),
                                        transposed_, factors.sum(), factors.threads());
  }

 private:
  /// Y as the matrix whose mode f runs along the rows of factor f.
  static DataRef<S> flatten(const DataRef<S>& data) {
    const Index samples = data.shape()[0];
    const bool samples_fastest = data.storage() == StorageOrder::column_major;
    Slab slab = data.slab;
    slab.mode = data.slab.mode == 0 ? 1 : 0;
    if (slab.mode == 0) slab.whole = data.whole_size() / samples;
    return {{data.data(),
             {data.size() / samples, samples},
             samples_fastest ? StorageOrder::row_major : StorageOrder::column_major},
            data.decoder,
            slab};
  }

  [[gnu::cold]] static Subproblems<S>::Structure describe(const DataRef<S>& data, Index rank) {
    const Index samples = data.whole_shape()[0];
    return {
        .layouts = {FactorLayout::tensor(core, data.shape().with(0, rank), data.storage(),
                                         data.slab.mode > 0 ? data.slab : Slab{}),
                    FactorLayout::matrix(mode(0), data.shape()[0], rank, data.slab.of_matrix(0))},
        .links = {{{0, 0}, {1, 1}}},
        .factor_of_mode = {0, 1},
        .streamed = data.whole_size() / samples >= samples ? 0 : 1};
  }

  [[nodiscard]] int streamed() const { return this->structure().streamed.value_or(0); }
  [[nodiscard]] kernels::Unfolding<S> unfolding() const {
    return this->data().along(1 - streamed());
  }

  MatrixBuffer<S> transposed_;
};

}  // namespace btd::detail
