#pragma once

#include <optional>
#include <vector>

#include "btd/core/data_ref.hpp"
#include "btd/objectives/factor_set.hpp"
#include "btd/objectives/gram.hpp"

namespace btd {

/// The tensor being fitted is scale * values. It has no gaps, and its modes may lie in any order.
template <Real S>
struct ScaledData {
  detail::DataRef<S> values;
  S scale = 1;
  /// For sparse data, the fibres along each mode; `values` then gives only the shape. Beyond order
  /// 2, fibres that are all zeros may be left out.
  const kernels::SparseFibres<S>* const* sparse = nullptr;
  double squared_norm = 0;  ///< Of the true data, once it is scaled.

  [[nodiscard]] kernels::Unfolding<S> along(int mode) const {
    if (sparse == nullptr) return kernels::Unfolding<S>::along(values, mode, scale);
    return {nullptr, 1, values.shape()[mode], sparse[mode]->fibres(), scale, sparse[mode]};
  }
};

/// All that the solver knows of a model. With the other factors fixed, the objective in a factor X
/// is 1/2 <X G, X> - <M, X> + 1/2 |Y|^2: a model supplies G and M. Of data that a team
/// shares, `product` and `squared_residual` are those of this process's slab.
template <Real S>
class Subproblems {
 public:
  /// What a model is made of. The default update cycles through the factors as numbered.
  struct Structure {
    std::vector<FactorLayout> layouts = {};
    std::vector<Link> links = {};
    /// For each mode of the data, the factor whose rows run along it. Empty if unknown.
    std::vector<int> factor_of_mode = {};
    /// Of two factors, the one whose rows match the fibres of the other's mode. Its update needs
    /// only a tile of the data at a time.
    std::optional<int> streamed = {};
    int kronecker_factor = -1;  ///< The factor whose G mixes its rows, if any.

    /// Whether the data is taken as a matrix: its other modes by its samples.
    [[nodiscard]] bool flattens() const { return streamed && layouts.front().id.is_core(); }
    /// Where the default update starts, so that a streamed factor comes last.
    [[nodiscard]] int first_factor() const { return streamed == 0 ? 1 : 0; }
    [[nodiscard]] int last_factor() const {
      return streamed.value_or(static_cast<int>(layouts.size()) - 1);
    }
  };

  virtual ~Subproblems() = default;

  [[nodiscard]] const Structure& structure() const { return structure_; }
  [[nodiscard]] const ScaledData<S>& data() const { return data_; }

  /// Replaces the data by the same data rescaled or compressed.
  virtual void set_data(const ScaledData<S>& data) { data_ = data; }

  virtual void gram(int factor, FactorSet<S>& factors, Gram<S>& G) = 0;

  /// M, from the other factors' `operand`s.
  virtual void product(int factor, FactorSet<S>& factors, MatrixRef<S> M) = 0;

  /// |Y - model|^2, entry by entry.
  virtual double squared_residual(FactorSet<S>& factors) = 0;

 protected:
  Subproblems(Structure structure, const detail::DataRef<S>& data)
      : structure_(std::move(structure)), data_{data} {}

 private:
  Structure structure_;
  ScaledData<S> data_;
};

}  // namespace btd
