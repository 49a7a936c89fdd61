#pragma once

#include <array>
#include <cstdint>
#include <ostream>

#include "fitting.hpp"
#include "tensors.hpp"

// Seeded problems for any model, and independent measures of their fits.
namespace btd::test {

enum class Precision : std::uint8_t { float32, float64 };

inline constexpr std::array precisions{Precision::float64, Precision::float32};
inline constexpr std::array step_rules{StepRule::automatic, StepRule::columns, StepRule::lipschitz,
                                       StepRule::diagonal, StepRule::spectral};
inline constexpr std::array feasible_sets{Feasible::anything,        Feasible::nonnegative,
                                          Feasible::unit_interval,   Feasible::simplex_rows,
                                          Feasible::simplex_columns, Feasible::densities};

/// The tensor that some factors stand for: a core times its matrices, or CP if there is no core.
Array<double> naive_full(const Factors& factors);

const Array<double>& values_of(const Factors& factors, FactorId id);

/// The largest relative distance between matching factors.
double factor_distance(const Factors& a, const Factors& b);

/// The cosines between matched columns, under the matching that makes their sum largest.
std::vector<double> matched_cosines(const Array<double>& A, const Array<double>& B);

/// The largest rise from one value to the next, as a share of the first of the two.
double largest_rise(const std::vector<double>& values);

/// Each factor, as `start_at` gives it.
std::vector<Given> start_from(const Factors& factors);

/// The data is kept in double, and is converted to `precision` and `storage` for each fit.
struct Problem {
  ModelKind model;
  Array<double> data;
  /// A model with a rank per mode takes this or the mode's size, whichever is less.
  Index rank = 3;
  Feasible set = Feasible::nonnegative;
  Precision precision = Precision::float64;
  StorageOrder storage = StorageOrder::column_major;

  /// Data that the model fits exactly, by `random_factors(0)`.
  static Problem planted(const ModelKind& model, const Shape& shape, Index rank = 3,
                         Feasible set = Feasible::nonnegative);
  /// The same, with Gaussian noise of a twentieth of its norm.
  static Problem noisy(const ModelKind& model, const Shape& shape, Index rank = 3,
                       Feasible set = Feasible::nonnegative);
  /// Adds Gaussian noise of this share of the data's norm.
  void add_noise(double share, std::uint64_t seed = 77);

  Ranks ranks() const;
  /// Feasible factors, from entries that are positive but for a share of `zeros`.
  Factors random_factors(std::uint64_t seed, double zeros = 0) const;
  Result solve(const Options& options = {}) const;
  /// These two are in double.
  Result solve(const Options& options, const Strategy& strategy) const;
  Result search(const RankSearch& how = {}, const Options& options = {},
                const Strategy& strategy = {}) const;

  bool is_feasible(const Factors& factors) const;
  /// |model - Y| / |Y| and 1/2 |model - Y|^2, by naive loops.
  double relative_error(const Factors& factors) const;
  double objective(const Factors& factors) const;

  /// The one of two bounds that suits the precision.
  double by_precision(double for_double, double for_float) const {
    return precision == Precision::float64 ? for_double : for_float;
  }

  friend std::ostream& operator<<(std::ostream& out, const Problem& problem);
};

}  // namespace btd::test
