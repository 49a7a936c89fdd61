#include "problems.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace btd::test {
namespace {

template <Real S>
Result solve_in(const Problem& problem, const Options& options) {
  const Array<S> Y = stored_as<S>(problem.data, problem.storage);
  const Factors shapes = problem.model.zero_factors(Y.shape(), problem.ranks());
  return fit(problem.model, Y.view(), problem.ranks(), constraints_for<S>(problem.set, shapes),
             options);
}

template <Real S>
bool is_feasible_in(Feasible set, const Factors& factors) {
  const Constraints<S> all = constraints_for<S>(set, factors);
  return std::ranges::all_of(factors, [&](const Factor& factor) {
    const auto constraint = all.find(factor.id, factor.values.shape(), When::always);
    return std::isfinite(norm(factor.values)) &&
           (!constraint || constraint->check(stored_as<S>(factor.values).view()));
  });
}

/// The core that makes a Tucker model a CP model.
Array<double> superdiagonal(int order, Index rank) {
  Array<double> ones(Shape::filled(order, rank));
  for (Index r = 0; r < rank; ++r) ones(Shape::filled(order, r)) = 1;
  return ones;
}

}  // namespace

Array<double> naive_full(const Factors& factors) {
  const auto found = std::ranges::find(factors, core, &Factor::id);
  Array<double> Y = found != factors.end() ? found->values
                                           : superdiagonal(static_cast<int>(factors.size()),
                                                           factors.front().values.shape()[1]);
  for (const Factor& factor : factors) {
    if (!factor.id.is_core()) Y = naive_mode_product(Y, factor.values, factor.id.mode());
  }
  return Y;
}

const Array<double>& values_of(const Factors& factors, FactorId id) {
  return std::ranges::find(factors, id, &Factor::id)->values;
}

double factor_distance(const Factors& a, const Factors& b) {
  double largest = 0;
  for (const Factor& factor : a) {
    const double apart = relative_distance(factor.values, values_of(b, factor.id));
    if (std::isnan(apart)) return apart;
    largest = std::max(largest, apart);
  }
  return largest;
}

std::vector<double> matched_cosines(const Array<double>& A, const Array<double>& B) {
  const auto column = [](const Array<double>& X, Index r) {
    const Array<double> x(X.view().slice(1, r));
    return multiplied(x, 1 / norm(x));
  };
  std::vector<Index> match(A.shape()[1]);
  std::ranges::iota(match, 0);
  std::vector<double> best(match.size(), -1);
  for (bool more = true; more; more = std::ranges::next_permutation(match).found) {
    std::vector<double> cosines(match.size());
    for (Index r = 0; r < std::ssize(match); ++r) {
      cosines[r] = 1 - std::pow(distance(column(A, r), column(B, match[r])), 2) / 2;
    }
    if (std::reduce(cosines.begin(), cosines.end()) > std::reduce(best.begin(), best.end()))
      best = cosines;
  }
  return best;
}

double largest_rise(const std::vector<double>& values) {
  double largest = 0;
  for (std::size_t k = 1; k < values.size(); ++k) {
    largest = std::max(largest, values[k] / values[k - 1] - 1);
  }
  return largest;
}

std::vector<Given> start_from(const Factors& factors) {
  std::vector<Given> given;
  for (const Factor& factor : factors) given.push_back(start_at(factor.id, factor.values));
  return given;
}

Problem Problem::planted(const ModelKind& model, const Shape& shape, Index rank, Feasible set) {
  Problem problem{model, Array<double>(shape), rank, set};
  problem.data = naive_full(problem.random_factors(0));
  return problem;
}

Problem Problem::noisy(const ModelKind& model, const Shape& shape, Index rank, Feasible set) {
  Problem problem = planted(model, shape, rank, set);
  problem.add_noise(0.05);
  return problem;
}

void Problem::add_noise(double share, std::uint64_t seed) {
  const double deviation = share * norm(data) / std::sqrt(static_cast<double>(data.size()));
  Random random(seed);
  for_each_entry(data.view(), [&](double& entry) { entry += deviation * random.normal(); });
}

Ranks Problem::ranks() const {
  if (!model.rank_per_mode) return rank;
  Shape each;
  for (const Index size : data.shape()) each.push_back(std::min(rank, size));
  return each;
}

Factors Problem::random_factors(std::uint64_t seed, double zeros) const {
  Random random(1000 + seed);  // Apart from the seeds that the solver starts from.
  Factors factors = model.zero_factors(data.shape(), ranks());
  const Constraints<double> all = constraints_for<double>(set, factors);
  for (Factor& factor : factors) {
    factor.values = tabulate(factor.values.shape(), [&](const Shape&) {
      return random.uniform() < zeros ? 0 : std::abs(random.normal()) / 2;
    });
    const auto constraint = all.find(factor.id, factor.values.shape(), When::always);
    if (constraint) constraint->apply(factor.values.view());
  }
  return factors;
}

Result Problem::solve(const Options& options) const {
  return (precision == Precision::float64 ? solve_in<double> : solve_in<float>)(*this, options);
}

Result Problem::solve(const Options& options, const Strategy& strategy) const {
  return fit(model, stored_as<double>(data, storage).view(), ranks(),
             constraints_for<double>(set, model.zero_factors(data.shape(), ranks())), options,
             strategy);
}

Result Problem::search(const RankSearch& how, const Options& options,
                       const Strategy& strategy) const {
  return fit(model, stored_as<double>(data, storage).view(), std::nullopt,
             constraints_for<double>(set, model.zero_factors(data.shape(), ranks())), options,
             strategy, how);
}

bool Problem::is_feasible(const Factors& factors) const {
  return (precision == Precision::float64 ? is_feasible_in<double>
                                          : is_feasible_in<float>)(set, factors);
}

double Problem::relative_error(const Factors& factors) const {
  return relative_distance(naive_full(factors), data);
}

double Problem::objective(const Factors& factors) const {
  return std::pow(distance(naive_full(factors), data), 2) / 2;
}

std::ostream& operator<<(std::ostream& out, const Problem& problem) {
  constexpr std::array set_names{"unconstrained", "nonnegative",     "unit interval",
                                 "simplex rows",  "simplex columns", "densities"};
  return out << problem.model << " of " << problem.data.shape() << ", rank " << problem.rank << ", "
             << set_names.at(static_cast<std::size_t>(problem.set))
             << (problem.precision == Precision::float64 ? ", double" : ", float")
             << (problem.storage == StorageOrder::row_major ? ", row-major" : ", column-major");
}

}  // namespace btd::test
