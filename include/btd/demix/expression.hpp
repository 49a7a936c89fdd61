#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "btd/core/order_statistic.hpp"
#include "btd/demix/detail.hpp"
#include "btd/kernels/compressed_rows.hpp"

namespace btd::demix::detail {

/// The counts of the most variable genes by location, with the depth of each location taken out.
class Expression {
 public:
  /// `counts` is genes by locations.
  Expression(SparseTensor<float> counts, Index most_genes)
      : depths_(static_cast<std::size_t>(counts.shape()[1])) {
    for_each_count(counts, [&](Index gene, Index location, float count) {
      if (!(count >= 0 && std::isfinite(count))) {
        refuse("gene ", gene, " has the count ", count, " at location ", location,
               " (both from 0), but counts must be finite, and 0 or more: give the raw ones");
      }
      at(depths_, location) += count;
    });
    std::vector<double> depths;
    for (Index location = 0; location < std::ssize(depths_); ++location) {
      if (at(depths_, location) == 0) continue;
      occupied_.push_back(location);
      depths.push_back(at(depths_, location));
    }
    if (depths.empty()) refuse("every count is 0");
    typical_depth_ = order_statistic(std::span(depths), 0.5);
    choose_genes(counts, most_genes);

    std::vector<Index> columns_of(static_cast<std::size_t>(counts.shape()[0]), -1);
    for (Index k = 0; k < std::ssize(genes_); ++k) at(columns_of, at(genes_, k)) = k;
    counts_ = kernels::CompressedRows<float>::sorted(
        std::ssize(depths_), std::ssize(genes_), [&](const auto& visit) {
          for_each_count(counts, [&](Index gene, Index location, float count) {
            if (at(columns_of, gene) >= 0) visit(location, at(columns_of, gene), count);
          });
        });
    counts = {};
    logs_.reserve(static_cast<std::size_t>(counts_.nonzeros()));
    counts_.for_each_entry([&](Index location, Index /*gene*/, float count) {
      logs_.push_back(log_level(location, count));
    });
  }

  /// The chosen genes' rows in the counts, in order.
  [[nodiscard]] const std::vector<Index>& genes() const { return genes_; }
  /// The locations that have any counts.
  [[nodiscard]] const std::vector<Index>& occupied() const { return occupied_; }
  /// The median of their total counts.
  [[nodiscard]] double typical_depth() const { return typical_depth_; }
  /// Locations by chosen genes, as they were counted.
  [[nodiscard]] const kernels::CompressedRows<float>& counts() const { return counts_; }

  /// Adds a multiple of log(1 + count at the typical depth) to a value for each chosen gene.
  void add_logs(Index location, float weight, float* to) const {
    for (Index k = counts_.start(location), end = counts_.start(location + 1); k < end; ++k)
      to[counts_.indices()[k]] += weight * at(logs_, k);
  }

 private:
  template <class Visit>
  static void for_each_count(const SparseTensor<float>& counts, Visit visit) {
    const Coordinate* const genes = counts.coordinates(0).data();
    const Coordinate* const locations = counts.coordinates(1).data();
    const float* const values = counts.values().data();
    for (Index k = 0; k < counts.nonzeros(); ++k) {
      if (values[k] != 0) visit(genes[k], locations[k], values[k]);
    }
  }

  [[nodiscard]] float log_level(Index location, float count) const {
    return std::log(static_cast<float>(1 + count * typical_depth_ / at(depths_, location)));
  }

  void choose_genes(const SparseTensor<float>& counts, Index most) {
    std::vector<double> sums(static_cast<std::size_t>(counts.shape()[0]));
    std::vector<double> spreads(sums.size());
    for_each_count(counts, [&](Index gene, Index location, float count) {
      const double level = log_level(location, count);
      at(sums, gene) += level;
      at(spreads, gene) += level * level;
    });
    for (Index gene = 0; gene < std::ssize(sums); ++gene) {
      at(spreads, gene) -= square(at(sums, gene)) / static_cast<double>(occupied_.size());
      if (at(sums, gene) > 0) genes_.push_back(gene);
    }
    std::sort(genes_.begin(), genes_.end(), [&](Index a, Index b) {
      return std::pair(-at(spreads, a), a) < std::pair(-at(spreads, b), b);
    });
    genes_.resize(std::min(genes_.size(), static_cast<std::size_t>(most)));
    std::sort(genes_.begin(), genes_.end());
  }

  std::vector<double> depths_;
  std::vector<Index> occupied_;
  double typical_depth_ = 0;
  std::vector<Index> genes_;
  kernels::CompressedRows<float> counts_;
  std::vector<float> logs_;
};

}  // namespace btd::demix::detail
