#pragma once

#include <limits>
#include <utility>
#include <vector>

#include "btd/core/sparse_tensor.hpp"
#include "btd/io/chunked_list.hpp"

namespace btd::detail {

inline constexpr Index longest_sparse_mode = std::numeric_limits<Coordinate>::max();

/// A fit takes memory for each index of a mode, so a few bytes must not be able to claim billions.
inline void require_entries_for(const Shape& shape, Index entries) {
  constexpr Index always_allowed = 10'000'000;
  constexpr Index indices_per_entry = 10;
  for (const Index size : shape) {
    if (size <= always_allowed || divide_up(size, indices_per_entry) <= entries) continue;
    refuse("its shape is ", shape, ", but a mode longer than ", always_allowed,
           " needs an entry for every ", indices_per_entry, " indices, and there are ", entries,
           "; number the indices in use without gaps");
  }
}

/// The entries of a sparse tensor, as a file lists them: counted from 1.
template <Real S>
class EntryList {
 public:
  explicit EntryList(int order) : coordinates_(static_cast<std::size_t>(order)) {}

  void add_coordinate(int mode, Index from_one) {
    at(coordinates_, mode).push_back(static_cast<Coordinate>(from_one - 1));
  }
  void add_value(double value) { values_.push_back(static_cast<S>(value)); }

  SparseTensor<S> take(const Shape& shape) {
    require_entries_for(shape, values_.size());
    std::vector<std::vector<Coordinate>> lists;
    lists.reserve(coordinates_.size());
    for (auto& list : coordinates_) lists.push_back(list.take());
    return {shape, std::move(lists), values_.take()};
  }

 private:
  std::vector<ChunkedList<Coordinate>> coordinates_;
  ChunkedList<S> values_;
};

}  // namespace btd::detail
