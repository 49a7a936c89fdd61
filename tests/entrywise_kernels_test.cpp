#include "btd/kernels/combine.hpp"
#include "btd/kernels/sums.hpp"
#include "matrices.hpp"

namespace btd::test {

TEMPLATE_TEST_CASE("Entrywise kernels and sums agree with naive loops", "[kernels]", float,
                   double) {
  using S = TestType;
  Random random(1);
  const Index height = GENERATE(1, 3, 16, 37, 1031);
  CAPTURE(height);
  for_each_instruction_set([&] {
    const auto X = GuardedMatrix<S>::uniform(height, 3, random);
    const auto Y = GuardedMatrix<S>::uniform(height, 3, random);
    const auto over_entries = [&](auto term) {
      return sum_of(3 * height, [&](Index k) { return term(X(k / 3, k % 3), Y(k / 3, k % 3)); });
    };
    const auto near = [&](double sum) {
      return Approx(sum).epsilon(0).margin(9 * sum_tolerance<S>(3 * height));
    };
    CHECK(kernels::inner_product<S>(X.ref(), Y.ref()) ==
          near(over_entries([](double x, double y) { return x * y; })));
    CHECK(kernels::squared_distance<S>(X.ref(), Y.ref(), 2) ==
          near(over_entries([](double x, double y) { return (2 * x - y) * (2 * x - y); })));

    GuardedMatrix<S> Z = X;
    kernels::combine(0.5, Z.ref(), -2, Y.ref());
    CHECK(largest_error(Z.ref(), [&](Index i, Index j) { return X(i, j) / 2 - 2 * Y(i, j); }) <=
          4 * epsilon<S>);
    CHECK(Z.guards_intact());

    Z = X;
    kernels::add_squares(Z.ref().col(0), -1, Y.ref(), 0.5);
    CHECK(largest_error(Z.ref().col(0), [&](Index i, Index) {
            return X(i, 0) - sum_of(3, [&](Index j) { return Y(i, j) * Y(i, j) / 4; });
          }) <= 4 * epsilon<S>);

    Z = X;
    kernels::dispatch(kernels::Extrapolate<S>{&Z.ref()(0, 0), &Z.ref()(0, 1), height, 0.5});
    CHECK(largest_error(Z.ref().middle_cols(0, 2), [&](Index i, Index j) {
            return j == 0 ? 1.5 * X(i, 0) - X(i, 1) / 2 : X(i, 0);
          }) <= 4 * epsilon<S>);
    CHECK(Z.guards_intact());
  });
}

}  // namespace btd::test
