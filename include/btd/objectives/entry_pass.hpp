#pragma once

#include "btd/kernels/row_quadratics.hpp"
#include "btd/objectives/loss.hpp"
#include "btd/objectives/sources.hpp"

namespace btd::detail {

/// What a pass adds up for each row x of a factor, over the entries m = z x' that it models.
enum class RowSums : std::uint8_t {
  none,
  loss,      ///< One column.
  gradient,  ///< sum derivative z: a column for each free component.
  hessian,   ///< The gradient, and then sum curvature z' z, packed.
};

constexpr Index columns_for(RowSums sums, Index free) {
  if (sums == RowSums::none || sums == RowSums::loss) return sums == RowSums::loss ? 1 : 0;
  return free + (sums == RowSums::hessian ? kernels::packed_size(free) : 0);
}

/// Passes over the data under a loss. The model is formed a tile at a time.
template <Real S>
class EntryPass {
 public:
  EntryPass(const AnyLoss<S>& loss, const LossScales<S>& scales) : loss_(&loss), scales_(&scales) {}
  virtual ~EntryPass() = default;

  /// Call once the other factors have changed, before a pass along this mode.
  virtual void prepare(int mode) = 0;

  /// For the rows from `first` on, if they were X. The first `frozen` components get no sums.
  /// The result means something for `none` and `loss`. On one thread, calls may run side by side.
  /// In a team, `out` is summed over all slabs, and the result is of this one.
  virtual Misfit run(Index first, MatrixRef<const S> X, Index frozen, RowSums sums,
                     MatrixRef<S> out, Threads threads) const = 0;

  /// The gradient in a Tucker core, for the mode's whole factor X.
  virtual void core_gradient(MatrixRef<const S> X, const TensorRef<S>& out,
                             Threads threads) const = 0;

  /// How to cut the mode's rows among threads. A single tile leaves them to `run`.
  [[nodiscard]] virtual Tiling row_tiles(Index rank, Threads threads) const = 0;

 protected:
  [[nodiscard]] Misfit apply_loss(const Entries<S>& entries) const {
    return loss_->apply(entries, *scales_);
  }

 private:
  const AnyLoss<S>* loss_;
  const LossScales<S>* scales_;
};

}  // namespace btd::detail
