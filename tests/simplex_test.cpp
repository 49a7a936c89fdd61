#include "btd/constraints/simplex.hpp"

#include "btd/constraints/entrywise.hpp"
#include "matrices.hpp"
#include "refusal.hpp"
#include "tensors.hpp"

namespace btd::test {
namespace {

using Values = std::vector<double>;

/// The nearest point in sum (x - y)^2 / w, found by trying every set of nonzero entries.
Values nearest_by_every_support(const Values& y, const Values& w, double total) {
  const Index n = std::ssize(y);
  Values best;
  double least = std::numeric_limits<double>::infinity();
  for (Index support = 1; support < Index{1} << n; ++support) {
    const auto in = [&](Index k) { return static_cast<double>((support >> k) & 1); };
    const double tau = (sum_of(n, [&](Index k) { return in(k)*y[k]; }) - total) /
                       sum_of(n, [&](Index k) { return in(k)*w[k]; });
    Values x(n);
    for (Index k = 0; k < n; ++k) x[k] = in(k) * (y[k] - tau * w[k]);
    const double cost = sum_of(n, [&](Index k) { return (x[k] - y[k]) * (x[k] - y[k]) / w[k]; });
    if (std::ranges::min(x) < 0 || cost >= least) continue;
    least = cost;
    best = x;
  }
  return best;
}

/// The same for a long vector, by bisection on the threshold.
Values nearest_by_bisection(const Values& y, const Values& w, double total) {
  Values x(y.size());
  double low = -100;
  double high = 100;
  for (int halving = 0; halving < 70; ++halving) {
    const double tau = (low + high) / 2;
    const double sum =
        sum_of(std::ssize(y), [&](Index k) { return x[k] = std::max(y[k] - tau * w[k], 0.0); });
    (sum > total ? low : high) = tau;
  }
  return x;
}

Values nearest_on_simplex(const Values& y, const Values& w, double total) {
  return (y.size() <= 6 ? nearest_by_every_support : nearest_by_bisection)(y, w, total);
}

template <Real S>
void check_simplex_kernel(Index groups, Index length, bool as_rows, bool weighted, Random& random) {
  CAPTURE(groups, length, as_rows, weighted);
  const S total = 1.5;
  const auto Y = GuardedMatrix<S>::uniform(as_rows ? groups : length, as_rows ? length : groups,
                                           random, -1, 1 + 2 * random.uniform());
  const auto weights = GuardedMatrix<S>::uniform(length, 1, random, 0.25, 4);
  GuardedMatrix<double> expected(Y.ref().rows, Y.ref().cols);
  for (Index g = 0; g < groups; ++g) {
    Values y;
    Values w;
    for (Index k = 0; k < length; ++k) {
      y.push_back(as_rows ? Y(g, k) : Y(k, g));
      w.push_back(weighted ? weights(k, 0) : 1);
    }
    const Values x = nearest_on_simplex(y, w, total);
    for (Index k = 0; k < length; ++k) expected.ref()(as_rows ? g : k, as_rows ? k : g) = x[k];
  }
  for_each_instruction_set([&] {
    GuardedMatrix<S> X = Y;
    kernels::dispatch(kernels::ProjectSimplex<S>{X.ref(), as_rows, total,
                                                 weighted ? weights.ref().data : nullptr});
    REQUIRE(largest_error(X.ref(), expected) <= 50 * epsilon<S>);
    REQUIRE(X.guards_intact());
  });
}

template <Real S>
void check_simplex_of(const Values& y, const Values& expected) {
  CAPTURE(y);
  for_each_instruction_set([&] {
    for (const bool as_rows : {false, true}) {
      // Two copies, so that each is strided in one of the two arrangements.
      const Index n = std::ssize(y);
      const auto entry = [&](const Values& x) {
        return [&](const Shape& at) { return x[at[as_rows ? 1 : 0]]; };
      };
      const Shape shape = as_rows ? Shape{2, n} : Shape{n, 2};
      Array<S> x = tabulate<S>(shape, entry(y));
      enforce(simplex(as_rows ? rows : columns), x);
      CHECK(distance(stored_as<double>(x), tabulate(shape, entry(expected))) <= 4 * epsilon<S>);
    }
  });
}

/// Projects each group of entries that differ only in `modes`.
Array<double> naive_simplex(const Array<double>& y, ModeSet modes, double total) {
  Shape group = y.shape();
  Shape origins = y.shape();
  for (int d = 0; d < y.order(); ++d) (modes.contains(d) ? origins : group)[d] = 1;
  Array<double> x = y;
  for_each_position(origins, [&](const Shape& origin) {
    const TensorRef<double> members(&x(origin), group, x.view().strides());
    Values values;
    for_each_position(group, [&](const Shape& at) { values.push_back(members(at)); });
    values = nearest_on_simplex(values, Values(values.size(), 1), total);
    for_each_position(group, [&, k = 0](const Shape& at) mutable { members(at) = values[k++]; });
  });
  return x;
}

}  // namespace

TEMPLATE_TEST_CASE("ProjectSimplex finds the nearest point", "[kernels]", float, double) {
  Random random(1);
  for (const Index groups : {1, 7, 16, 35}) {
    for (const Index length : {1, 2, 3, 6, 16, 17, 101}) {
      for (const bool as_rows : {false, true}) {
        check_simplex_kernel<TestType>(groups, length, as_rows, false, random);
        check_simplex_kernel<TestType>(groups, length, as_rows, true, random);
      }
    }
  }
}

TEMPLATE_TEST_CASE("A simplex is a projection, not a clip and a scaling", "[constraints]", float,
                   double) {
  check_simplex_of<TestType>({-1, 0.2, 0.3}, {0, 0.45, 0.55});
  check_simplex_of<TestType>({0.4, 0.5, 0.6}, {7.0 / 30, 10.0 / 30, 13.0 / 30});
  check_simplex_of<TestType>({0, 0, 0, 0}, {0.25, 0.25, 0.25, 0.25});
  check_simplex_of<TestType>({1e17, 1e17}, {0.5, 0.5});
  check_simplex_of<TestType>({-1e17, -1e17}, {0.5, 0.5});
  check_simplex_of<TestType>({1e30, 1, -1e30}, {1, 0, 0});
  check_simplex_of<TestType>({-1e30, 0.25, 0.5}, {0, 0.375, 0.625});
}

TEMPLATE_TEST_CASE("A long group sums to its total after projection", "[constraints]", float,
                   double) {
  Random random(1);
  for (const double offset : {0.0, 0.5, 1000.0}) {
    for (const double spread : {1e-5, 1.0}) {
      for (const StorageOrder storage : storage_orders) {
        CAPTURE(offset, spread, storage);
        auto x = stored_as<TestType>(uniform_tensor({2, 20'000}, random, offset, offset + spread),
                                     storage);
        enforce(simplex(rows), x);
        CHECK(check(simplex(rows), x));
      }
    }
  }
}

TEST_CASE("Each grouping projects the entries that it names", "[constraints]") {
  struct Case {
    Grouping grouping;
    ModeSet modes;
    double total = 2;
  };
  const std::vector<Case> cases{
      {whole, {0, 1, 2, 3}},  {rows, {1, 2, 3}},      {columns, {0}},
      {fibres(1), {1}},       {fibres(3), {3}},       {fibres(0, 2), {0, 2}},
      {slices(1), {0, 2, 3}}, {slices(0, 3), {1, 2}}, {average_of_fibres(3), {1, 2, 3}, 2 * 4 * 2}};
  Random random(1);
  const Array<double> y = uniform_tensor({3, 4, 2, 5}, random, -1, 1);
  for (const Case& one : cases) {
    for (const StorageOrder storage : storage_orders) {
      CAPTURE(one.grouping.name(), storage);
      const auto constraint = simplex(one.grouping, 2);
      Array<double> x = stored_as<double>(y, storage);
      CHECK_FALSE(check(constraint, x));
      enforce(constraint, x);
      CHECK(distance(x, naive_simplex(y, one.modes, one.total)) <= 1e-13);
      CHECK(check(constraint, x));
    }
  }
}

TEST_CASE("An interval clips the entries of its block and no others", "[constraints]") {
  Eigen::Matrix<double, 2, 3> x{{-3, 0.5, 7}, {4, -0.25, -9}};
  auto block = x.leftCols(2);
  CHECK_FALSE(check(interval(-1, 1), block));
  enforce(interval(-1, 1), block);
  CHECK(check(interval(-1, 1), block));
  CHECK(x == Eigen::Matrix<double, 2, 3>{{-1, 0.5, 7}, {1, -0.25, -9}});
  enforce(nonnegative, x);
  CHECK(x == Eigen::Matrix<double, 2, 3>{{0, 0.5, 7}, {1, 0, 0}});
}

TEST_CASE("A constraint that cannot hold is refused", "[constraints]") {
  Array<double> matrix({2, 3});
  check_refusal([] { interval(2, 1); }, {"interval(2, 1)", "empty"});
  check_refusal([] { interval(0, std::nan("")); }, {"interval(0, nan)"});
  check_refusal([] { simplex(rows, 0); }, {"total is 0", "positive"});
  check_refusal([] { fibres(-1); }, {"mode -1"});
  check_refusal([&] { enforce(simplex(fibres(2)), matrix); }, {"fibres(2)", "modes 0 to 1"});
}

}  // namespace btd::test
