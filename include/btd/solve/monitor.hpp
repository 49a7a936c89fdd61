#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "btd/core/archive.hpp"
#include "btd/solve/options.hpp"
#include "btd/solve/summary.hpp"
#include "btd/stats/table.hpp"

namespace btd::detail {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Whether the relative error has stopped falling: by less than `tolerance` of itself per iteration
/// over a window. Below an error of `tolerance`, the fall is measured against that instead, so that
/// a nearly exact fit ends too. All arguments are on the scale of a squared relative error.
class StallDetector {
 public:
  /// A fit that has settled on nearly the same problem needs no window to show that it still is:
  /// one of its first iterations that gains less than `settled_share` of a window's fall ends it.
  explicit StallDetector(double tolerance = 0, double settled_share = 0)
      : tolerance_(tolerance), settled_share_(settled_share) {}

  /// `value` is the lowest so far; `noise` is its rounding error.
  bool stalled(double value, double misfit, double noise) {
    const double last_fall = at(values_, (seen_ + window - 1) % window) - value;
    if (settled_share_ > 0 && 0 < seen_ && seen_ < window &&
        last_fall <= settled_share_ * least_fall(misfit))
      return true;
    const double earlier = std::exchange(at(values_, seen_ % window), value);
    if (++seen_ <= window) return std::abs(value) <= noise / 3;
    return earlier - value <= std::max(least_fall(misfit), noise);
  }

  /// The fall over a window that counts as progress.
  [[nodiscard]] double least_fall(double misfit) const {
    const double error = std::sqrt(misfit);
    const double fall = window * tolerance_ * std::max(error, tolerance_);
    return fall * (2 * error + fall);
  }

  void restart() { *this = StallDetector(tolerance_); }

  void transfer(Archive& archive) {
    archive.entries(MatrixRef<double>{values_.data(), window, 1});
    archive.numbers(seen_, settled_share_);
  }

 private:
  static constexpr int window = 10;
  std::array<double, window> values_{};
  double tolerance_;
  double settled_share_;
  int seen_ = 0;
};

/// Records the statistics of each iteration, and applies the user's limits and stop rules.
class Monitor {
 public:
  [[gnu::cold]] explicit Monitor(const Options& options)
      : options_(&options),
        columns_{stat::iteration(), stat::stage(), stat::seconds(), stat::objective(),
                 stat::relative_error()} {
    for (const Statistic& statistic : options.stats) add_column(statistic);
    for (const StopRule& rule : options.stop) rule_columns_.push_back(add_column(rule.statistic));
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const Statistic& column : columns_) names.push_back(column.name);
    table_ = StatsTable(std::move(names));
    table_.reserve(std::min(options.max_iterations_in_use(), 100'000) + 1);
  }

  /// Adds a row, and returns a reason to stop if there is one.
  std::optional<StopReason> record(const Progress& progress) {
    const std::span<double> row = table_.append_row();
    for (Index col = 0; col < table_.cols(); ++col)
      at(row, col) = at(columns_, col).measure(progress);
    if (options_->callback && !options_->callback(progress)) return StopReason::cancelled;
    for (std::size_t rule = 0; rule < rule_columns_.size(); ++rule) {
      if (options_->stop[rule].is_met_by(at(row, rule_columns_[rule])))
        return StopReason::stop_rule;
    }
    if (progress.seconds >= options_->max_seconds) return StopReason::time_limit;
    return std::nullopt;
  }

  void go_on_from(StatsTable table) { table_ = std::move(table); }
  StatsTable& table() { return table_; }
  StatsTable take_table() { return std::move(table_); }

 private:
  [[gnu::cold]] Index add_column(const Statistic& statistic) {
    if (!statistic.measure) refuse("the statistic ", statistic.name, " has no function");
    for (Index col = 0; col < std::ssize(columns_); ++col) {
      if (at(columns_, col).name == statistic.name) return col;
    }
    columns_.push_back(statistic);
    return std::ssize(columns_) - 1;
  }

  const Options* options_;
  std::vector<Statistic> columns_;
  std::vector<Index> rule_columns_;
  StatsTable table_;
};

}  // namespace btd::detail
