#pragma once

#include <algorithm>

#include "btd/kernels/scale_rows.hpp"
#include "btd/objectives/entry_pass.hpp"

namespace btd::detail {

/// Passes over dense data, in blocks that stay in cache. With D and W the derivatives and
/// curvatures of a block, the gradients are D Z and the Hessians W (Z * Z): matrix products, like
/// the model.
template <Real S>
class DensePass final : public EntryPass<S> {
 public:
  /// `data` and `weights` lie as the model's data does.
  DensePass(const Subproblems<S>& model, const FactorSet<S>& factors, const DataRef<S>& data,
            const S* weights, const AnyLoss<S>& loss, const LossScales<S>& scales)
      : EntryPass<S>(loss, scales),
        model_(&model),
        factors_(&factors),
        data_(data),
        weights_(weights) {}

  void prepare(int mode) override {
    Y_ = model_->data().along(mode);
    Y_.data = data_.data();
    Y_.decoder = data_.decoder;
    sources_.prepare(*model_, *factors_, mode);
  }

  [[nodiscard]] Tiling row_tiles(Index rank, Threads threads) const override {
    // Only the calling thread may add up sums with other processes.
    if (Y_.shares_fibres != nullptr || Y_.length < std::min<Index>(Y_.fibres(), 1024))
      return {Y_.length};
    return {Y_.length, block_rows, 24, parts_for(Y_.length, rank, threads)};
  }

  Misfit run(Index first, MatrixRef<const S> X, Index frozen, RowSums sums, MatrixRef<S> out,
             Threads threads) const override {
    const Index width = block_fibres(X.rows);
    const Tiling tiles{Y_.fibres(), 16 * width, 24, parts_for(X.rows, X.cols, threads)};
    if (tiles.parts == 1 && tiles.count <= tiles.tile && Y_.shares_fibres == nullptr)
      return sum_over({0, tiles.count}, first, X, frozen, sums, out);
    thread_local Sum kept[2];
    Sum& misfit = kept[0];
    Sum& total = kept[1];
    misfit.reset(tiles.parts, 2);
    total.reset(tiles.parts, out.rows, out.cols);
    for_each_tile(tiles, [&](int part, Index fibre, Index count) {
      const MatrixRef<S> term = scratch_matrix<S, DensePass>(out.rows, out.cols);
      const Misfit found = sum_over({fibre, count}, first, X, frozen, sums, term);
      misfit.partial(part)(0, 0) += found.loss;
      misfit.partial(part)(1, 0) += found.squared_residual;
      total.add(part, term);
    });
    assign(out, detail::total(sums != RowSums::none ? Y_.shares_fibres : nullptr, total.total()));
    const MatrixRef<double> both = misfit.total();
    return {both(0, 0), both(1, 0)};
  }

  void core_gradient(MatrixRef<const S> X, const TensorRef<S>& out,
                     Threads threads) const override {
    const Tiling tiles{Y_.fibres(), block_fibres(X.rows), 24, parts_for(X.rows, X.cols, threads)};
    Sum total;
    total.reset(tiles.parts, sources_.core_size());
    for_each_tile(tiles, [&](int part, Index fibre, Index count) {
      const MatrixRef<S> T = scratch_matrix<S, DensePass>(count, X.cols);
      fill(T, 0);
      for_each_block(
          {fibre, count}, 0, X, RowSums::gradient, [](MatrixRef<const S> /*Z*/) {},
          [&](const Block& block) {
            const auto product =
                block.rows_down ? kernels::multiply_transposed<S> : kernels::multiply<S>;
            product(T, block.first, X.middle_rows(block.row, block.rows), 1, kernels::Into::add,
                    {});
          });
      sources_.add_core_gradient({fibre, count}, T, total, part);
    });
    copy(sources_.as_core(detail::total(data_.slab.team, total.total())), out);
  }

 private:
  static constexpr Index block_rows = 96;

  /// Some rows and fibres, with whichever of the two lie closer in memory running down.
  struct Block {
    Index row;
    Index rows;
    bool rows_down;
    MatrixRef<const S> first;   ///< The losses, or their derivatives.
    MatrixRef<const S> second;  ///< Their curvatures.
    MatrixRef<const S> ahead;   ///< The data of the next block.

    /// out += this matrix, as rows by fibres, times F.
    void add_product(MatrixRef<S> out, MatrixRef<const S> matrix, MatrixRef<const S> F,
                     MatrixRef<const S> fetched = {}) const {
      const auto product = rows_down ? kernels::multiply<S> : kernels::multiply_transposed<S>;
      product(out.middle_rows(row, rows), matrix, F, 1, kernels::Into::add, fetched);
    }
  };

  static Index block_fibres(Index height) { return std::clamp<Index>(64 / height, 2, 8) * 96; }

  [[nodiscard]] int parts_for(Index height, Index rank, Threads threads) const {
    return threads.for_work(height * Y_.fibres() * (2 * rank + 20));
  }

  Misfit sum_over(Fibres fibres, Index first, MatrixRef<const S> X, Index frozen, RowSums sums,
                  MatrixRef<S> out) const {
    struct Right;
    const Index free = X.cols - frozen;
    const Index width = block_fibres(X.rows);
    fill(out, 0);
    Misfit misfit;
    MatrixRef<const S> Z;
    MatrixRef<S> right;
    const auto open = [&](MatrixRef<const S> sources) {
      Z = sources.middle_cols(frozen, free);
      right = scratch_matrix<S, Right>(Z.rows,
                                       sums == RowSums::hessian ? kernels::packed_size(free) : 1);
      if (sums == RowSums::loss) fill(right, 1);
      for (Index r = 0; r < free && sums == RowSums::hessian; ++r) {
        kernels::scale_rows(right.middle_cols(kernels::packed_size(r), r + 1),
                            Z.middle_cols(0, r + 1), &Z(0, r));
      }
    };
    const bool slopes = sums >= RowSums::gradient;
    const auto add = [&](const Block& block) {
      if (sums != RowSums::none)
        block.add_product(out.middle_cols(0, slopes ? free : 1), block.first, slopes ? Z : right);
      if (sums == RowSums::hessian)
        block.add_product(out.middle_cols(free, right.cols), block.second, right, block.ahead);
    };
    for (Index k = 0; k < fibres.count; k += width) {
      misfit +=
          for_each_block({fibres[k], std::min(width, fibres.count - k)}, first, X, sums, open, add);
    }
    return misfit;
  }

  /// Calls `open(Z)` for these fibres, and then `visit(block)` down X.
  template <class Open, class Visit>
  Misfit for_each_block(Fibres fibres, Index first, MatrixRef<const S> X, RowSums sums, Open open,
                        Visit visit) const {
    thread_local MatrixBuffer<S> spare;
    thread_local MatrixBuffer<S> transposed;
    const bool slopes = sums >= RowSums::gradient;
    const MatrixRef<const S> Z = sources_.rows(fibres, spare);
    open(Z);
    const bool rows_down = Y_.before == 1 && X.rows >= 16;
    const MatrixRef<const S> right = transpose_into(transposed, rows_down ? Z : X);
    // Rows that run across need no long runs, and fewer of them stay in a closer cache.
    const Index most = rows_down ? block_rows : 24;
    const Index height = round_up(divide_up(X.rows, divide_up(X.rows, most)), rows_down ? 8 : 4);
    Misfit misfit;
    for (Index row = 0; row < X.rows; row += height) {
      const Index count = std::min(height, X.rows - row);
      const Index size = count * fibres.count;
      const MatrixRef<S> memory = scratch_matrix<S, Block>(round_up(size, 16) + 16, 4);
      const auto array = [&](Index k) {
        return rows_down ? MatrixRef<S>{&memory(0, k), count, fibres.count}
                         : MatrixRef<S>{&memory(0, k), fibres.count, count};
      };
      const S* const data = gather(Y_, fibres, first + row, rows_down, array(2));
      const S* const weights = weights_ != nullptr
                                   ? gather({weights_, Y_.before, Y_.length, Y_.after}, fibres,
                                            first + row, rows_down, array(3))
                                   : nullptr;
      const MatrixRef<const S> ahead =
          row + count < X.rows
              ? entries_near(fibres, first + row + count, height, rows_down)
              : entries_near({fibres.first + fibres.count, fibres.count}, first, height, rows_down);
      // The longest product fetches the next block.
      kernels::multiply(array(0), rows_down ? X.middle_rows(row, count) : Z,
                        rows_down ? right : right.middle_cols(row, count), 1,
                        kernels::Into::overwrite,
                        sums == RowSums::hessian ? MatrixRef<const S>{} : ahead);
      misfit +=
          this->apply_loss({data, weights, array(0).data, slopes ? array(1).data : nullptr, size});
      visit(Block{row, count, rows_down, array(0), array(1), ahead});
    }
    return misfit;
  }

  /// Memory that holds most of a block, for prefetching only.
  [[nodiscard]] MatrixRef<const S> entries_near(Fibres fibres, Index row, Index rows,
                                                bool rows_down) const {
    if (Y_.decoder || fibres.first >= Y_.fibres()) return {};
    const Index skipped = fibres.first % Y_.before;
    const S* const slab = Y_.data + (fibres.first - skipped) * Y_.length + row * Y_.before;
    if (rows_down) return {slab, rows, fibres.count, Y_.length};
    if (fibres.count <= Y_.before) return {slab + skipped, fibres.count, rows, Y_.before};
    return {slab, Y_.before * rows, divide_up(skipped + fibres.count, Y_.before),
            Y_.before * Y_.length};
  }

  /// A block's entries without gaps: in place, or else copied to `spare`.
  static const S* gather(const kernels::Unfolding<S>& Y, Fibres fibres, Index row, bool rows_down,
                         MatrixRef<S> spare) {
    const Index offset = fibres.first * Y.length + row * Y.before;
    const bool has_no_gaps = rows_down ? spare.rows == Y.length
                                       : fibres.count == Y.before && fibres.first % Y.before == 0;
    if (has_no_gaps && !Y.decoder) return Y.data + offset;
    rows_down ? Y.copy_entries(offset, Y.length, spare) : Y.copy_block(fibres.first, row, spare);
    return spare.data;
  }

  const Subproblems<S>* model_;
  const FactorSet<S>* factors_;
  DataRef<S> data_;
  const S* weights_;
  kernels::Unfolding<S> Y_;
  Sources<S> sources_;
};

}  // namespace btd::detail
