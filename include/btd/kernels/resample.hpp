#pragma once

#include <algorithm>
#include <vector>

#include "btd/core/parallel.hpp"
#include "btd/core/tensor_ref.hpp"
#include "btd/kernels/combine.hpp"

namespace btd::kernels {

/// Moves a tensor to a grid of other sizes over the same domain. Each new cell takes the mean over
/// its extent, so the integral is kept, and so is a spike. A new slice along the slowest mode is a
/// mean of old ones, which is then resampled in the same way, so the data is read once.
template <Real S>
class Resampling {
 public:
  /// Both tensors are without gaps, in one storage order.
  Resampling(const TensorRef<const S>& from, const TensorRef<S>& to) : from_(from), to_(to) {
    Index from_slice = 1;
    Index to_slice = 1;
    for (int step = 0; step < from.order(); ++step) {
      const int mode = from.storage() == StorageOrder::row_major ? from.order() - 1 - step : step;
      const Index old_size = from.shape()[mode];
      const Index new_size = to.shape()[mode];
      if (old_size != new_size || !levels_.empty())
        levels_.push_back({old_size, new_size, from_slice, to_slice});
      from_slice *= old_size;
      to_slice *= new_size;
    }
    while (!levels_.empty() && levels_.back().from == levels_.back().to) levels_.pop_back();
  }

  /// to = scale * the resampled tensor.
  void run(double scale, detail::Threads threads) const {
    if (levels_.empty()) return copy(from_, to_, scale);
    Index room = 0;
    for (const Level& level : levels_) room += level.from_slice;
    const Level& top = levels_.back();
    const Index slices = to_.size() / top.to_slice;
    const auto fill_part = [&](int /*part*/, Index first, Index count) {
      S* const spare = detail::thread_scratch<S, Resampling>(room);
      for (Index slab = first / top.to; slab * top.to < first + count; ++slab) {
        const Index before = slab * top.to;
        fill_slices(&top, std::max<Index>(first - before, 0),
                    std::min(first + count - before, top.to), scale,
                    from_.data() + slab * top.from * top.from_slice,
                    to_.data() + before * top.to_slice, spare);
      }
    };
    detail::for_each_tile({slices, slices, 1, threads.for_work(4 * from_.size())}, fill_part);
  }

 private:
  /// A mode's old and new size, and the entries in an old and a new slice along it.
  struct Level {
    Index from;
    Index to;
    Index from_slice;
    Index to_slice;
  };

  void fill_slices(const Level* level, Index first, Index end, double scale, const S* in, S* out,
                   S* spare) const {
    const auto [from, to, from_slice, to_slice] = *level;
    const bool is_last = level == levels_.data();
    const double unit_weight = scale / static_cast<double>(from);
    // In units of 1 / (from * to), an old cell is `to` wide and a new one `from`.
    Index position = first * from;
    Index source = position / to;
    for (Index target = first; target < end; ++target) {
      S* const slice = out + target * to_slice;
      if (from == to) {
        fill_slices(level - 1, 0, level[-1].to, scale, in + target * from_slice, slice, spare);
        continue;
      }
      S* const mean = is_last ? slice : spare;
      for (bool is_first = true; position < (target + 1) * from; is_first = false) {
        const Index stop = std::min((source + 1) * to, (target + 1) * from);
        add_slice(mean, unit_weight * static_cast<double>(stop - position),
                  in + source * from_slice, from_slice, is_first);
        position = stop;
        source += stop == (source + 1) * to ? 1 : 0;
      }
      if (!is_last) fill_slices(level - 1, 0, level[-1].to, 1, mean, slice, spare + from_slice);
    }
  }

  static void add_slice(S* sum, double weight, const S* slice, Index count, bool is_first) {
    if (count < 16) {
      for (Index k = 0; k < count; ++k)
        sum[k] = (is_first ? 0 : sum[k]) + static_cast<S>(weight) * slice[k];
      return;
    }
    if (is_first) std::fill_n(sum, count, S{0});
    add_multiple<S>({sum, count, 1}, weight, {slice, count, 1});
  }

  TensorRef<const S> from_;
  TensorRef<S> to_;
  std::vector<Level> levels_;  ///< From the fastest mode that changes, to the slowest.
};

}  // namespace btd::kernels
