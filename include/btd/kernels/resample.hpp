#pragma once

#include <algorithm>
#include <vector>

#include "btd/core/parallel.hpp"
#include "btd/kernels/combine.hpp"
#include "btd/kernels/unfolding.hpp"

namespace btd::kernels {

/// Moves values between two grids of equal cells that cover the same interval. Each new cell takes
/// the mean over its extent, so the integral is kept, and so is a spike.
class Resampling {
 public:
  Resampling(Index from, Index to) : to_(to) {
    // In units of 1 / (from * to), an old cell is `to` wide and a new one `from`.
    for (Index position = 0; position < from * to;) {
      const Index source = position / to;
      const Index target = position / from;
      const Index end = std::min((source + 1) * to, (target + 1) * from);
      overlaps_.push_back(
          {source, target, static_cast<double>(end - position) / static_cast<double>(from)});
      position = end;
    }
  }

  /// Resamples each fibre. `out` is laid out like Y, with the new length.
  template <Real S>
  void apply(const Unfolding<S>& Y, S* out, detail::Threads threads) const {
    constexpr Index longest_run = 2048;
    const Index runs = detail::divide_up(Y.before, longest_run);
    const Index pieces = runs * Y.after;
    detail::for_each_tile({pieces, pieces, 1, threads.for_work(4 * Y.fibres() * Y.length)},
                          [&](int /*part*/, Index first, Index count) {
                            for (Index piece = first; piece < first + count; ++piece) {
                              const Index start = piece % runs * longest_run;
                              const Index slab = piece / runs * Y.before;
                              const Index rows = std::min(longest_run, Y.before - start);
                              add_up<S>(
                                  {Y.data + start + slab * Y.length, rows, Y.length, Y.before},
                                  Y.scale, {out + start + slab * to_, rows, to_, Y.before});
                            }
                          });
  }

 private:
  struct Overlap {
    Index source;
    Index target;
    double weight;
  };

  template <Real S>
  void add_up(MatrixRef<const S> from, double scale, MatrixRef<S> to) const {
    detail::fill(to, 0);
    for (const Overlap& overlap : overlaps_) {
      if (from.rows == 1) {
        to(0, overlap.target) += static_cast<S>(scale * overlap.weight) * from(0, overlap.source);
      } else {
        add_multiple(to.col(overlap.target), scale * overlap.weight, from.col(overlap.source));
      }
    }
  }

  std::vector<Overlap> overlaps_;
  Index to_;
};

}  // namespace btd::kernels
