#pragma once

#include <algorithm>

#include "btd/core/data_ref.hpp"
#include "btd/core/matrix_ref.hpp"
#include "btd/core/parallel.hpp"
#include "btd/kernels/combine.hpp"
#include "btd/kernels/multiply.hpp"
#include "btd/kernels/sparse_fibres.hpp"
#include "btd/kernels/sums.hpp"

namespace btd::kernels {

/// How much of the next tile a product fetches. Two products on one tile share the work, and
/// the second also reuses what the first has gathered.
enum class Fetch : std::uint8_t { none, all, first_half, second_half };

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

  /// If set, this holds the `after` fibres, and there is no `data`.
  const SparseFibres<S>* sparse = nullptr;

  /// If set, this holds the entries, and there is no `data`.
  detail::Decoder<S> decoder = {};

  /// Where processes share the tensor, each holds some of the fibres, or else a part of every
  /// fibre. The products here are of this process's slab alone.
  const detail::Team* shares_fibres = nullptr;
  const detail::Team* shares_length = nullptr;

  /// The fibres along one mode of a tensor that has no gaps, whatever the order of its modes.
  [[gnu::noinline]] static Unfolding along(const detail::DataRef<S>& tensor, int mode,
                                           S scale = 1) {
    const Index length = tensor.shape()[mode];
    const Index before = length == 1 ? tensor.size() : tensor.strides()[mode];
    Unfolding Y{tensor.data(), before, length, tensor.size() / (before * length), scale};
    Y.decoder = tensor.decoder;
    (tensor.slab.mode == mode ? Y.shares_length : Y.shares_fibres) = tensor.slab.team;
    return Y;
  }

  [[nodiscard]] Index fibres() const { return before * after; }

  S operator()(Index index, Index k) const {
    S entry = 0;
    copy_entries(offset_of(index) + before * k, 1, {&entry, 1, 1});
    return scale * entry;
  }

  /// out(r, c) = the unscaled entry at offset + r + c * stride in memory.
  [[gnu::noinline]] void copy_entries(Index offset, Index stride, MatrixRef<S> out) const {
    if (decoder) {
      decoder(offset, stride, out);
    } else if (out.rows > 1) {
      detail::assign(out, MatrixRef<const S>{data + offset, out.rows, out.cols, stride});
    } else {
      for (Index c = 0; c < out.cols; ++c) out(0, c) = data[offset + c * stride];
    }
  }

  /// out(r, c) = the unscaled entry k + c of fibre first + r.
  void copy_block(Index first, Index k, MatrixRef<S> out) const {
    Index b = first % before;
    Index slab = (first - b) * length + k * before;
    for (Index row = 0; row < out.rows; slab += before * length, b = 0) {
      const Index run = std::min(before - b, out.rows - row);
      copy_entries(slab + b, before, out.middle_rows(row, run));
      row += run;
    }
  }

  /// The listed fibres, as columns.
  [[gnu::noinline]] void copy_fibres(std::span<const Index> listed, MatrixRef<S> out) const {
    if (sparse != nullptr) return sparse->copy_fibres(listed, scale, out);
    for (Index c = 0; c < out.cols; ++c) {
      copy_entries(offset_of(detail::at(listed, c)), before, {&out(0, c), 1, length});
      for (Index k = 0; k < length; ++k) out(k, c) *= scale;
    }
  }

  /// Tiles that stay in cache between two products with `rank` columns.
  [[nodiscard, gnu::noinline]] detail::Tiling tiling(Index rank, detail::Threads threads) const {
    if (sparse != nullptr) return sparse->tiling(rank, threads);
    constexpr Index cache_entries = Index{256} * 1024 / sizeof(S);
    // Strided tiles need long runs for the prefetcher, even if they then spill to the outer cache.
    // Others need only enough fibres to repay a pass over the result.
    const Index least_columns = rank <= 8 ? 192 / Index{sizeof(S)} : row_block;
    const Index least = fibres_are_columns() ? least_columns : 1536 / Index{sizeof(S)};
    const Index tile = std::max(cache_entries / (length + 3 * rank), least);
    const Index block = tile >= row_block ? row_block : least;
    const int parts = threads.for_work(fibres() * length * (rank + 4));
    return {fibres(), tile / block * block, fibres() >= 4 * row_block ? block : 1, parts};
  }

  /// out = Y[first : first + out.rows, :] F
  [[gnu::noinline]] void times(Index first, MatrixIn<S> F, MatrixRef<S> out,
                               Fetch fetch = Fetch::all) const {
    if (sparse != nullptr) return sparse->times(first, F, scale, out);
    const auto product = fibres_are_columns() ? multiply_transposed<S> : multiply<S>;
    for_each_panel(first, out.rows, fetch, [&](MatrixRef<const S> panel, Index row, Index rows) {
      product(out.middle_rows(row, rows), panel, F, scale, Into::overwrite,
              next_panel(panel, fetch));
    });
  }

  /// sum += Y[first : first + X.rows, :]' X
  [[gnu::noinline]] void add_transposed_times(Index first, MatrixIn<S> X, detail::Sum& sum,
                                              int part, Fetch fetch = Fetch::all) const {
    if (sparse != nullptr) {
      const MatrixRef<S> term = detail::scratch_matrix<S, detail::Sum>(length, X.cols);
      sparse->transposed_times(first, X, scale, term);
      return sum.add(part, term);
    }
    const auto product = fibres_are_columns() ? multiply<S> : multiply_transposed<S>;
    // Only float needs its tile's sum kept apart, to be added in double.
    constexpr bool in_place = std::is_same_v<S, double>;
    MatrixRef<S> term;
    if constexpr (in_place) {
      term = sum.partial(part);
    } else {
      term = detail::scratch_matrix<S, detail::Sum>(length, X.cols);
    }
    for_each_panel(first, X.rows, fetch, [&](MatrixRef<const S> panel, Index row, Index rows) {
      product(term, panel, X.middle_rows(row, rows), scale,
              in_place || row > 0 ? Into::add : Into::overwrite, next_panel(panel, fetch));
    });
    if constexpr (!in_place) sum.add(part, term);
  }

  /// out = Y F
  [[gnu::noinline]] void times(MatrixIn<S> F, MatrixRef<S> out, detail::Threads threads) const {
    detail::for_each_tile(tiling(F.cols, threads), [&](int /*part*/, Index first, Index count) {
      times(first, F, out.middle_rows(first, count));
    });
  }

  /// Y' X, which lives in `sum`.
  [[gnu::noinline]] MatrixRef<double> transposed_times(MatrixIn<S> X, detail::Sum& sum,
                                                       detail::Threads threads) const {
    const detail::Tiling tiles = tiling(X.cols, threads);
    sum.reset(tiles.parts, length, X.cols);
    detail::for_each_tile(tiles, [&](int part, Index first, Index count) {
      add_transposed_times(first, X.middle_rows(first, count), sum, part);
    });
    return sum.total();
  }

  /// The squared norm of each fibre, as a column.
  void squared_norms(MatrixRef<S> out, detail::Threads threads) const {
    if (sparse != nullptr) return sparse->squared_norms(scale, out);
    detail::fill(out, 0);
    detail::for_each_tile(tiling(1, threads), [&](int /*part*/, Index first, Index count) {
      for_each_panel(
          first, count, Fetch::all, [&](MatrixRef<const S> panel, Index row, Index rows) {
            if (!fibres_are_columns())
              return add_squares(out.middle_rows(first + row, rows), 1, panel, scale);
            for (Index c = 0; c < rows; ++c) {
              out(first + row + c, 0) = static_cast<S>(squared_norm<S>(panel.col(c), scale));
            }
          });
    });
  }

  /// |Y - X F'|^2 entry by entry, which stays accurate where the expanded form cancels.
  double squared_residual(MatrixIn<S> X, MatrixIn<S> F, detail::MatrixBuffer<S>& transposed,
                          detail::Sum& sum, detail::Threads threads) const {
    const MatrixRef<const S> Ft = detail::transpose_into(transposed, F);
    const detail::Tiling tiles = tiling(X.cols, threads);
    sum.reset(tiles.parts);
    detail::for_each_tile(tiles, [&](int part, Index first, Index count) {
      for_each_panel(first, count, Fetch::all,
                     [&](MatrixRef<const S> panel, Index row, Index rows) {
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

  /// Of a fibre's first entry. The others follow `before` apart.
  [[nodiscard]] Index offset_of(Index fibre) const {
    return fibre % before + before * length * (fibre / before);
  }

  [[nodiscard]] bool fibres_are_columns() const { return before == 1 && length >= shortest_run; }

  [[nodiscard]] bool is_gathered() const {
    return !fibres_are_columns() && before < shortest_run && after > 1;
  }

  /// The part to fetch of the panel that follows this one.
  [[nodiscard, gnu::noinline]] MatrixRef<const S> next_panel(MatrixRef<const S> panel,
                                                             Fetch fetch) const {
    constexpr Index cached_entries = Index{1024} * 1024 / sizeof(S);
    const Index size = fibres() * length;
    if (fetch == Fetch::none || size < cached_entries || is_gathered() || decoder) return {};
    // Two panels this large would evict each other, so fetch just ahead within this one.
    if (panel.rows * panel.cols > 2 * cached_entries) {
      return panel.middle_cols(std::min<Index>(32, panel.cols - 1), panel.cols);
    }
    const bool dense = panel.rows == panel.stride;
    const Index step = dense ? panel.rows * panel.cols : panel.rows;
    const Index extent = panel.stride * (panel.cols - 1) + panel.rows;
    if (panel.data - data + step + extent > size) return {};
    panel.data += step;
    const Index half = panel.cols / 2;
    if (fetch == Fetch::first_half) return panel.middle_cols(0, half);
    return fetch == Fetch::all ? panel : panel.middle_cols(half, panel.cols - half);
  }

  /// Calls `visit(panel, row, rows)` for matrices that cover `count` fibres from `first`. A panel
  /// holds `rows` fibres, as its columns if fibres_are_columns() and else as its rows.
  template <class Visit>
  void for_each_panel(Index first, Index count, Fetch fetch, Visit visit) const {
    for (Index row = 0, rows = 0; row < count; row += rows) {
      const MatrixRef<const S> panel = panel_at(first, row, count, fetch);
      rows = fibres_are_columns() ? panel.cols : panel.rows;
      visit(panel, row, rows);
    }
  }

  /// The panel that begins `row` fibres into a tile. One that has to be copied stays for the tile's
  /// second product.
  [[nodiscard, gnu::noinline]] MatrixRef<const S> panel_at(Index first, Index row, Index count,
                                                           Fetch fetch) const {
    const bool gathered = is_gathered();
    const Index rows = gathered ? count : std::min(count - row, before - (first + row) % before);
    const Index offset = offset_of(first + row);
    MatrixRef<S> panel = fibres_are_columns() ? MatrixRef<S>{nullptr, length, count}
                                              : MatrixRef<S>{nullptr, rows, length};
    const Index stride = fibres_are_columns() ? length : before;
    if (!gathered && !decoder) return {data + offset, panel.rows, panel.cols, stride};

    const bool shared = fetch == Fetch::first_half || fetch == Fetch::second_half;
    panel.data = row * length + (shared ? detail::thread_scratch<S, Fetch>(count * length)
                                        : detail::thread_scratch<S, Unfolding>(count * length));
    if (fetch != Fetch::second_half)
      gathered ? gather(first, panel) : decoder(offset, stride, panel);
    return panel;
  }

  void gather(Index first, MatrixRef<S> panel) const {
    const Index step = before;
    const Index slab = before * length;
    const Index count = panel.rows;
    const Index skipped = first % before;
    const Index origin = (first - skipped) * length;
    const S* slabs = nullptr;
    if (decoder) {
      const MatrixRef<S> decoded = detail::scratch_matrix<S, detail::Decoder<S>>(
          detail::divide_up(skipped + count, before) * slab, 1);
      decoder(origin, decoded.rows, decoded);
      slabs = decoded.data;
    } else {
      slabs = data + origin;
    }
    for (Index lead = 0; lead < std::min(before, count); ++lead) {
      const S* const start = slabs + offset_of(skipped + lead);
      for (Index k = 0; k < length; ++k) {
        const S* from = start + k * step;
        S* const to = &panel(0, k);
#pragma GCC unroll 4
        for (Index row = lead; row < count; row += step, from += slab) to[row] = *from;
      }
    }
  }

  /// |scale * panel - left * right|^2, a few columns at a time.
  [[nodiscard]] double panel_residual(MatrixRef<const S> panel, MatrixRef<const S> left,
                                      MatrixRef<const S> right) const {
    struct Model;
    const Index strip = std::max<Index>(2048 / panel.rows / 6, 1) * 6;
    const MatrixRef<const S> next = next_panel(panel, Fetch::all);
    double sum = 0;
    for (Index col = 0; col < panel.cols; col += strip) {
      const Index cols = std::min(strip, panel.cols - col);
      const MatrixRef<S> model = detail::scratch_matrix<S, Model>(panel.rows, cols);
      multiply(model, left, right.middle_cols(col, cols), 1, Into::overwrite,
               next.data != nullptr ? next.middle_cols(col, cols) : next);
      sum += squared_distance<S>(panel.middle_cols(col, cols), model, scale);
    }
    return sum;
  }
};

}  // namespace btd::kernels
