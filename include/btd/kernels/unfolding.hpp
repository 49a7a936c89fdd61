#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/core/parallel.hpp"
#include "btd/kernels/multiply.hpp"

namespace btd::kernels {

/// The sum of x[k] y[k] over both matrices, added in double between short runs.
template <Real S>
double inner_product(MatrixIn<S> x, MatrixIn<S> y) {
  constexpr Index run = 512;
  double sum = 0;
  for (Index col = 0; col < x.cols; ++col) {
    for (Index first = 0; first < x.rows; first += run) {
      const Index count = std::min(run, x.rows - first);
      sum += static_cast<double>(
          (x.middle_rows(first, count).col(col) * y.middle_rows(first, count).col(col)).sum());
    }
  }
  return sum;
}

/// A dense tensor seen in place as a matrix Y with one row per fibre. In memory it is a
/// column-major `before` x `length` x `after` array; fibre (b, a) is row b + before * a. Every pass
/// over the data, for every model, order and storage order, is one of the products below.
template <Real S>
struct Unfolding {
  const S* data = nullptr;
  Index before = 1;
  Index length = 1;
  Index after = 1;
  S scale = 1;  ///< Y is scale * data, so that extreme magnitudes need no copy.

  /// The fibres along one mode of a tensor that has no gaps, whatever the order of its modes.
  static Unfolding along(const TensorRef<const S>& tensor, int mode, S scale = 1) {
    const Index length = tensor.shape()[mode];
    const Index before = length == 1 ? tensor.size() : tensor.strides()[mode];
    return {tensor.data(), before, length, tensor.size() / (before * length), scale};
  }

  [[nodiscard]] Index fibres() const { return before * after; }

  /// Tiles that stay in cache between two products with `rank` columns.
  [[nodiscard]] detail::Tiling tiling(Index rank, detail::Threads threads) const {
    constexpr Index cache_entries = 256 * 1024 / sizeof(S);
    // Strided tiles need long runs for the prefetcher, even if they then spill to the outer cache.
    const Index least = fibres_are_columns() ? row_block : 4096 / Index{sizeof(S)};
    const Index tile = std::max(cache_entries / (length + 3 * rank), least);
    const int parts = threads.for_work(fibres() * length * (rank + 4));
    return {fibres(), detail::round_up(tile, row_block), fibres() >= 4 * row_block ? row_block : 1,
            parts};
  }

  /// out = Y[first : first + out.rows, :] F
  void times(Index first, MatrixIn<S> F, MatrixRef<S> out) const {
    for_each_panel(first, out.rows, [&](MatrixRef<const S> panel, Index row, Index rows) {
      (fibres_are_columns() ? multiply_transposed<S> : multiply<S>)(out.middle_rows(row, rows),
                                                                    panel, F, scale,
                                                                    Into::overwrite);
    });
  }

  /// sum += Y[first : first + X.rows, :]' X
  void add_transposed_times(Index first, MatrixIn<S> X, detail::Sum& sum, int part) const {
    const MatrixRef<S> term = detail::scratch_matrix<S, detail::Sum>(length, X.cols);
    for_each_panel(first, X.rows, [&](MatrixRef<const S> panel, Index row, Index rows) {
      (fibres_are_columns() ? multiply<S> : multiply_transposed<S>)(term, panel,
                                                                    X.middle_rows(row, rows), scale,
                                                                    row > 0 ? Into::add
                                                                            : Into::overwrite);
    });
    sum.add(part, term);
  }

  /// out = Y F
  void times(MatrixIn<S> F, MatrixRef<S> out, detail::Threads threads) const {
    detail::for_each_tile(tiling(F.cols, threads), [&](int /*part*/, Index first, Index count) {
      times(first, F, out.middle_rows(first, count));
    });
  }

  /// Y' X, which lives in `sum`.
  MatrixRef<double> transposed_times(MatrixIn<S> X, detail::Sum& sum,
                                     detail::Threads threads) const {
    const detail::Tiling tiles = tiling(X.cols, threads);
    sum.reset(tiles.parts, length, X.cols);
    detail::for_each_tile(tiles, [&](int part, Index first, Index count) {
      add_transposed_times(first, X.middle_rows(first, count), sum, part);
    });
    return sum.total();
  }

  /// |Y - X F'|^2 entry by entry, which stays accurate where the expanded form cancels.
  double squared_residual(MatrixIn<S> X, MatrixIn<S> F, detail::MatrixBuffer<S>& transposed,
                          detail::Sum& sum, detail::Threads threads) const {
    const MatrixRef<const S> Ft = detail::transpose_into(transposed, F);
    const detail::Tiling tiles = tiling(X.cols, threads);
    sum.reset(tiles.parts);
    detail::for_each_tile(tiles, [&](int part, Index first, Index count) {
      for_each_panel(first, count, [&](MatrixRef<const S> panel, Index row, Index rows) {
        const MatrixRef<const S> x = X.middle_rows(first + row, rows);
        thread_local detail::MatrixBuffer<S> xt;
        sum.add(part, fibres_are_columns()
                          ? panel_residual(panel, F, detail::transpose_into(xt, x))
                          : panel_residual(panel, x, Ft));
      });
    });
    return sum.total()(0, 0);
  }

 private:
  /// Shorter runs of memory than this do not fill the vector kernels.
  static constexpr Index shortest_run = 128 / sizeof(S);

  [[nodiscard]] bool fibres_are_columns() const { return before == 1 && length >= shortest_run; }

  /// Calls `visit(panel, row, rows)` for matrices that cover `count` fibres from `first`. A panel
  /// holds `rows` fibres, as its columns if fibres_are_columns() and else as its rows.
  template <class Visit>
  void for_each_panel(Index first, Index count, Visit visit) const {
    const bool gathered = before < shortest_run && after > 1;
    for (Index row = 0, rows = count; row < count; row += rows) {
      const Index b = (first + row) % before;
      const S* const start = data + b + (first + row - b) * length;
      MatrixRef<const S> panel{start, length, count};
      if (!fibres_are_columns()) {
        rows = gathered ? count : std::min(count - row, before - b);
        panel = gathered ? gather(first, count) : MatrixRef<const S>{start, rows, length, before};
      }
      visit(panel, row, rows);
    }
  }

  [[nodiscard]] MatrixRef<const S> gather(Index first, Index count) const {
    const MatrixRef<S> panel = detail::scratch_matrix<S, Unfolding>(count, length);
    const Index step = before;
    const Index slab = before * length;
    for (Index lead = 0; lead < std::min(before, count); ++lead) {
      const Index b = (first + lead) % before;
      const S* const start = data + b + (first + lead - b) * length;
      for (Index k = 0; k < length; ++k) {
        const S* from = start + k * step;
        S* const to = &panel(0, k);
#pragma GCC unroll 4
        for (Index row = lead; row < count; row += step, from += slab) to[row] = *from;
      }
    }
    return panel;
  }

  /// |scale * panel - left * right|^2, a few columns at a time.
  [[nodiscard]] double panel_residual(MatrixRef<const S> panel, MatrixRef<const S> left,
                                      MatrixRef<const S> right) const {
    struct Model;
    constexpr Index strip = 4;
    double sum = 0;
    for (Index col = 0; col < panel.cols; col += strip) {
      const Index cols = std::min(strip, panel.cols - col);
      const MatrixRef<S> model = detail::scratch_matrix<S, Model>(panel.rows, cols);
      multiply(model, left, right.middle_cols(col, cols));
      for (Index c = 0; c < cols; ++c) {
        sum += static_cast<double>((scale * panel.col(col + c) - model.col(c)).square().sum());
      }
    }
    return sum;
  }
};

}  // namespace btd::kernels
