#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "btd/core/matrix_ref.hpp"
#include "btd/demix/detail.hpp"

namespace btd::demix::detail {

/// Finds the nearest of some points in the plane, by a k-d tree that is only an order of the
/// points.
class NeighbourSearch {
 public:
  /// A squared distance and a point. Ties go to the earlier point.
  using Neighbour = std::pair<double, Index>;

  /// Among the `listed` rows of the positions.
  NeighbourSearch(const Matrix<double>& positions, std::span<const Index> listed) {
    nodes_.reserve(listed.size());
    for (const Index k : listed) nodes_.push_back({{positions(k, 0), positions(k, 1)}, k});
    split(nodes_);
  }

  /// Leaves the `count` nearest to (x, y) in `found`, in no order.
  void nearest(double x, double y, Index count, std::vector<Neighbour>& found) const {
    found.clear();
    search(nodes_, {x, y}, static_cast<std::size_t>(count), found);
  }

 private:
  struct Node {
    std::array<double, 2> at;
    Index index;
    std::size_t axis = 0;
  };

  /// Puts the median along the wider axis in the middle, and so on in each half.
  static void split(std::span<Node> nodes) {
    if (nodes.size() < 2) return;
    const auto along = [](std::size_t axis) {
      return [axis](const Node& a, const Node& b) { return a.at[axis] < b.at[axis]; };
    };
    const auto extent = [&](std::size_t axis) {
      const auto [least, most] = std::minmax_element(nodes.begin(), nodes.end(), along(axis));
      return most->at[axis] - least->at[axis];
    };
    const std::size_t axis = extent(1) > extent(0) ? 1 : 0;
    const std::size_t middle = nodes.size() / 2;
    std::nth_element(nodes.begin(), nodes.begin() + std::ssize(nodes) / 2, nodes.end(),
                     along(axis));
    nodes[middle].axis = axis;
    split(nodes.first(middle));
    split(nodes.subspan(middle + 1));
  }

  /// `found` is a heap with the furthest on top.
  static void search(std::span<const Node> nodes, const std::array<double, 2>& at,
                     std::size_t count, std::vector<Neighbour>& found) {
    if (nodes.empty()) return;
    const std::size_t middle = nodes.size() / 2;
    const Node& node = nodes[middle];
    const Neighbour candidate{
        (node.at[0] - at[0]) * (node.at[0] - at[0]) + (node.at[1] - at[1]) * (node.at[1] - at[1]),
        node.index};
    const double offset = at[node.axis] - node.at[node.axis];
    search(offset < 0 ? nodes.first(middle) : nodes.subspan(middle + 1), at, count, found);
    if (found.size() == count && candidate < found.front()) {
      std::pop_heap(found.begin(), found.end());
      found.pop_back();
    }
    if (found.size() < count) {
      found.push_back(candidate);
      std::push_heap(found.begin(), found.end());
    }
    // Where all that are found coincide with the point, the rest can only tie.
    if (found.size() == count &&
        (offset * offset > found.front().first || found.front().first == 0))
      return;
    search(offset < 0 ? nodes.subspan(middle + 1) : nodes.first(middle), at, count, found);
  }

  std::vector<Node> nodes_;
};

}  // namespace btd::demix::detail
