#pragma once

#include <nlohmann/json.hpp>

#include "btd/core/array.hpp"
#include "process.hpp"

namespace btd::test {

/// Nonnegative sources mixed by nonnegative weights, plus uniform noise of size `noise`.
Array<double> mixture(const Shape& shape, Index rank, double noise = 0.01);

Array<double> load(const fs::path& path);
void save(const fs::path& path, const Array<double>& values);

double least_entry(const Array<double>& x);

/// How far from 1 the worst sum along `mode` is.
double worst_sum_error(const Array<double>& x, int mode);

/// Checks for exit status `status` and a single line, on stderr, that holds `cause`.
void check_failure(const Outcome& outcome, int status, const std::string& cause);

/// An input file and an output folder to run `btd factorize` on.
struct Workbench {
  explicit Workbench(const Array<double>& data = mixture({6, 5, 8}, 3));

  /// `options` are separated by spaces.
  [[nodiscard]] Arguments command(const std::string& options) const;
  [[nodiscard]] Outcome attempt(const std::string& options) const;
  /// Requires success, and returns summary.json.
  nlohmann::json run(const std::string& options) const;

  [[nodiscard]] nlohmann::json summary() const;
  /// |model - input| / |input|, from the files and by plain loops.
  [[nodiscard]] double recomputed_error() const;

  Scratch scratch;
  fs::path input = scratch / "input.npy";
  fs::path out = scratch / "out";
};

}  // namespace btd::test
