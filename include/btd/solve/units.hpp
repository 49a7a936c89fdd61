#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "btd/core/data_ref.hpp"
#include "btd/update/workspace.hpp"

// Squares of very large or small numbers leave the range of the scalar. The solver therefore fits
// the data divided by a power of two, and a factor whose scale is free takes that power back.
namespace btd::detail {

/// An entry, and where it lies in the whole tensor.
struct FoundEntry {
  double value;
  Shape position;
};

/// The first entry in reading order, whatever the storage order, for which `is_wrong(offset,
/// value)`.
template <Real S, std::predicate<Index, S> IsWrong>
[[gnu::cold]] std::optional<FoundEntry> first_entry(const DataRef<S>& Y, IsWrong is_wrong) {
  std::optional<FoundEntry> first;
  const bool in_reading_order = Y.is_dense(StorageOrder::row_major);
  Y.for_each_value([&](Index offset, S value) {
    if (!is_wrong(offset, value) || (first && in_reading_order)) return;
    Shape position = Y.shape();
    for (int d = 0; d < Y.order(); ++d) position[d] = offset / Y.strides()[d] % Y.shape()[d];
    position = Y.slab.whole_position(position);
    if (!first || std::lexicographical_compare(position.begin(), position.end(),
                                               first->position.begin(), first->position.end()))
      first = {value, position};
  });
  return first;
}

[[noreturn, gnu::cold]] inline void refuse_non_finite(const std::string& what, double value,
                                                      const Shape& position,
                                                      bool may_be_missing = true) {
  refuse(what, " holds ", std::isnan(value) ? "NaN" : "an infinite value", " at index ",
         as_index(position), ": every entry must be finite",
         may_be_missing ? ", or marked as missing: make it NaN, and use --missing nan or "
                          "Objective::with_nan_missing"
                        : "");
}

/// Refuses NaN and infinity, and returns the largest magnitude.
template <Real S>
[[gnu::cold]] double largest_finite(const DataRef<S>& values, const std::string& what,
                                    bool may_be_missing) {
  S largest = 0;
  const auto found = first_entry(values, [&](Index /*offset*/, S value) {
    largest = std::max(largest, std::abs(value));
    return !std::isfinite(value);
  });
  check_together(values.slab.team, [&] {
    if (found) refuse_non_finite(what, found->value, found->position, may_be_missing);
  });
  return largest_of(values.slab.team, largest);
}

/// 1 for an ordinary magnitude, and else the power of two next to it.
template <Real S>
double unit_for(double magnitude) {
  constexpr int range = std::numeric_limits<S>::max_exponent;
  const int exponent = magnitude > 0 ? std::ilogb(magnitude) : 0;
  if (std::abs(exponent) <= range / 10) return 1;
  return std::ldexp(1.0, std::clamp(exponent, 2 - range, range - 2));
}

/// |scale * data|^2
template <Real S>
double squared_norm(const DataRef<S>& data, S scale, Threads threads) {
  const Tiling tiling{data.size(), data.decoder ? 1 << 12 : 1 << 16, 512,
                      threads.for_work(2 * data.size())};
  Sum sum;
  sum.reset(tiling.parts);
  for_each_tile(tiling, [&](int part, Index first, Index count) {
    sum.add(part, kernels::squared_norm<S>({data.run(first, count), count, 1}, scale));
  });
  return total(data.slab.team, sum.total()(0, 0));
}

/// The data's unit, with its squared norm in that unit. One pass, unless the data is extreme.
struct Magnitude {
  double unit = 1;
  double squared_norm = 0;

  template <Real S>
  static Magnitude of(const DataRef<S>& data, Threads threads, std::optional<double> known = {}) {
    const double squared = known ? *known : detail::squared_norm<S>(data, 1, threads);
    const double typical = std::sqrt(squared / static_cast<double>(data.whole_size()));
    if (typical > 0 && std::isfinite(typical) && unit_for<S>(typical) == 1) return {1, squared};
    const double unit = unit_for<S>(largest_finite(data, "the data", true));
    return {unit, detail::squared_norm(data, static_cast<S>(1 / unit), threads)};
  }
};

/// Shares the data's unit among the factors. Given factors already have theirs. `taker` is a factor
/// whose scale is free, or -1; without one, the data is fitted in the unit of the factors.
template <Real S>
void share_units(Workspace<S>& workspace, const Magnitude& data, int taker) {
  double others = 1;
  for (int f = 0; f < workspace.size(); ++f) others *= f != taker ? workspace.state(f).unit : 1;
  const double unit = taker >= 0 ? data.unit : others;
  if (taker >= 0) workspace.state(taker).unit = unit / others;
  const double squared = data.squared_norm * square(data.unit / unit);
  const double limit = std::pow(static_cast<double>(std::numeric_limits<S>::max()), 0.8);
  if (data.squared_norm > 0 && !(1 / limit < squared && squared < limit)) {
    refuse("the data's magnitude, about ", data.unit,
           ", is out of reach: the constraints fix the scale of every factor");
  }
  workspace.scale_data(static_cast<S>(1 / unit), data.squared_norm > 0 ? squared : 0);
}

}  // namespace btd::detail
