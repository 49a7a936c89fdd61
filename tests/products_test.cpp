#include "btd/models/cp.hpp"
#include "btd/models/model.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

const Shape unequal_sizes{4, 3, 2, 5, 17};

template <Model M>
void check_entries_and_terms(const Ranks& ranks) {
  Random random(1);
  M model(unequal_sizes, ranks);
  Factors factors;
  for (const FactorId id : model.factor_ids()) {
    factors.push_back({id, uniform_tensor(model.factor(id).shape(), random, -1, 1)});
    copy(factors.back().values.view(), model.factor(id));
  }
  const Array<double> expected = naive_full(factors);
  CHECK(relative_distance(tabulate(unequal_sizes, [&](const Shape& at) { return model.entry(at); }),
                          expected) <= 1e-14);
  Array<double> sum(unequal_sizes);
  for (Index k = 0; k < model.terms(); ++k) {
    const Array<double> term = model.term(k);
    CHECK(term(0, 0, 0, 0, 0) * term(1, 2, 1, 3, 4) ==
          Approx(term(1, 0, 0, 0, 0) * term(0, 2, 1, 3, 4)));
    sum = tabulate(unequal_sizes, [&](const Shape& at) { return sum(at) + term(at); });
  }
  CHECK(relative_distance(sum, expected) <= 1e-14);
  check_refusal([&] { static_cast<void>(model.entry({4, 0, 0, 0, 0})); },
                {"(4, 0, 0, 0, 0)", "outside"});
  check_refusal([&] { static_cast<void>(model.term(model.terms())); }, {"outside"});
}

}  // namespace

TEST_CASE("A model's entries and terms add up to its tensor", "[models]") {
  check_entries_and_terms<Tucker1<double>>(3);
  check_entries_and_terms<CP<double>>(3);
  check_entries_and_terms<Tucker<double>>({2, 3, 1, 2, 4});
}

TEST_CASE("Mode products and slice-wise dots are right along every mode", "[products]") {
  Random random(1);
  const int n = GENERATE(range(0, 5));
  const StorageOrder storage = GENERATE(from_range(storage_orders));
  CAPTURE(n, storage);
  const Array<double> X = stored_as<double>(uniform_tensor(unequal_sizes, random), storage);
  const Array<double> A = stored_as<double>(uniform_tensor({6, unequal_sizes[n]}, random), storage);
  const Array<double> Z = mode_product(X, n, A);
  REQUIRE(Z.shape() == unequal_sizes.with(n, 6));
  CHECK(relative_distance(Z, naive_mode_product(X, A, n)) <= 1e-15);

  const Array<double> expected = tabulate({unequal_sizes[n], 6}, [&](const Shape& pair) {
    double sum = 0;
    for_each_position(unequal_sizes.with(n, 1), [&](const Shape& at) {
      sum += X(at.with(n, pair[0])) * Z(at.with(n, pair[1]));
    });
    return sum;
  });
  CHECK(relative_distance(Array<double>(const_view(slicewise_dot(X, Z, n))), expected) <= 1e-14);
}

TEST_CASE("Tucker and CP products agree with naive loops", "[products]") {
  Random random(1);
  Factors factors;
  std::vector<Array<double>> matrices;
  for (int d = 0; d < unequal_sizes.order(); ++d) {
    matrices.push_back(
        stored_as<double>(uniform_tensor({unequal_sizes[d], 3}, random), storage_orders.at(d % 2)));
    factors.push_back({mode(d), matrices.back()});
  }
  CHECK(relative_distance(cp_product(matrices), naive_full(factors)) <= 1e-15);
  factors.push_back({core, uniform_tensor(Shape::filled(5, 3), random)});
  CHECK(relative_distance(tucker_product(factors.back().values, matrices), naive_full(factors)) <=
        1e-15);
}

TEST_CASE("An outer product lists its operands' modes in turn", "[products]") {
  const Eigen::Vector2d x(2, -3);
  const Eigen::Matrix<double, 3, 2, Eigen::RowMajor> Y{{1, 2}, {3, 4}, {5, 6}};
  const Array<double> Z = outer_product(x, Y, x);
  REQUIRE(Z.shape() == Shape{2, 3, 2, 2});
  CHECK(distance(Z, tabulate(Z.shape(), [&](const Shape& at) {
                   return x[at[0]] * Y(at[1], at[2]) * x[at[3]];
                 })) == 0);
}

TEST_CASE("Products of mismatched shapes are refused", "[products]") {
  const Array<double> X({2, 3, 4});
  const Array<double> A({5, 3});
  check_refusal([&] { mode_product(X, 0, A); }, {"mode 0", "2 x 3 x 4", "3 columns"});
  check_refusal([&] { mode_product(X, 3, A); }, {"mode 3"});
  check_refusal([&] { tucker_product(X, std::array{A, A}); }, {"order 3", "not 2"});
  check_refusal([&] { cp_product(std::array{A, Array<double>({5, 2})}); }, {"3 and 2 columns"});
  check_refusal([&] { slicewise_dot(X, A); }, {"no matching slices"});
}

}  // namespace btd::test
