#include "btd/core/view.hpp"

#include "catch.hpp"
#include "fitting_eigen.hpp"
#include "problems.hpp"

namespace btd::test {
namespace {

/// Checks that each entry of the view is the very entry that Eigen has at that position.
template <Viewable T>
void check_viewed_in_place(const T& x, const Shape& shape) {
  const auto entries = view(x);
  REQUIRE(entries.shape() == shape);
  for_each_position(shape, [&](const Shape& at) {
    if constexpr (order_of<T> == 2) {
      REQUIRE(&entries(at) == &x.coeffRef(at[0], at[1]));
    } else {
      REQUIRE(&entries(at) == &x(at[0], at[1], at[2]));
    }
  });
}

}  // namespace

TEST_CASE("Eigen matrices, maps and blocks are viewed in place", "[views]") {
  Eigen::MatrixXd by_columns = Eigen::MatrixXd::Zero(5, 7);
  Eigen::Matrix<float, 5, 7, Eigen::RowMajor> by_rows = decltype(by_rows)::Zero();
  check_viewed_in_place(by_columns, {5, 7});
  check_viewed_in_place(by_rows, {5, 7});
  check_viewed_in_place(by_columns.block(1, 2, 3, 4), {3, 4});
  check_viewed_in_place(by_rows.block(1, 2, 3, 4), {3, 4});
  check_viewed_in_place(by_columns.row(2), {1, 7});
  check_viewed_in_place(by_columns.transpose(), {7, 5});
  check_viewed_in_place(
      Eigen::Map<Eigen::MatrixXd, 0, Eigen::Stride<10, 2>>(by_columns.data(), 4, 3), {4, 3});
  STATIC_REQUIRE(std::same_as<ScalarOf<decltype(by_rows)>, float>);
  STATIC_REQUIRE_FALSE(Viewable<decltype(by_columns + by_columns)>);
  STATIC_REQUIRE_FALSE(Viewable<Eigen::MatrixXi>);
}

TEST_CASE("Eigen tensors and tensor maps are viewed in place", "[views]") {
  const Eigen::Tensor<double, 3> by_columns(2, 3, 4);
  check_viewed_in_place(by_columns, {2, 3, 4});
  check_viewed_in_place(Eigen::Tensor<float, 3, Eigen::RowMajor>(2, 3, 4), {2, 3, 4});
  check_viewed_in_place(RowMajorMap(by_columns.data(), 4, 2, 3), {4, 2, 3});
}

TEST_CASE("A pointer and a shape are viewed in either storage order", "[views]") {
  const std::vector<double> values(24);
  const TensorRef by_columns(values.data(), {2, 3, 4});
  const TensorRef by_rows(values.data(), {2, 3, 4}, StorageOrder::row_major);
  CHECK(&by_columns(1, 0, 2) == &values[1 + 2 * 6]);
  CHECK(&by_rows(1, 0, 2) == &values[12 + 2]);
}

TEST_CASE("Factors of Eigen data come back as Eigen types, in the user's index order", "[views]") {
  const Options options{.max_iterations = 5};
  SECTION("a matrix") {
    const Problem problem = Problem::noisy(tucker1(), {9, 7});
    const Eigen::MatrixXd Y = Eigen::Map<const Eigen::MatrixXd>(problem.data.data(), 9, 7);
    const Tucker1<double, 2> model = fit_eigen(Y, 3, options);
    const Factors expected = problem.solve(options).factors;
    CHECK(model.matrix()(8, 1) == Catch::Approx(values_of(expected, mode(0))(8, 1)));
    CHECK(model.core()(2, 5) == Catch::Approx(values_of(expected, core)(2, 5)));
  }
  SECTION("a row-major tensor map") {
    const Problem problem = Problem::noisy(tucker1(), {9, 4, 5}, 3, Feasible::densities);
    const Array<double> Y = stored_as<double>(problem.data, StorageOrder::row_major);
    const Tucker1<double, 3> model = fit_eigen(RowMajorMap(Y.data(), 9, 4, 5), 3, options);
    const Factors found{{core, Array<double>(view(model.core()))},
                        {mode(0), Array<double>(view(model.matrix()))}};
    REQUIRE(found[0].values.shape() == Shape{3, 4, 5});
    CHECK(factor_distance(found, problem.solve(options).factors) <= 1e-9);
  }
}

TEST_CASE("Data with gaps in memory fits like its compact copy", "[views]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem outer = Problem::noisy(model, {9, 8, 7});
  const TensorRef<const double> block = outer.data.view().slice(0, 1, 6).slice(1, 2, 5);
  const Problem compact{model, Array<double>(block)};
  const Options options{.max_iterations = 5};
  const Result result =
      fit(model, block, compact.ranks(), Constraints<double>().add(nonnegative), options);
  CAPTURE(model);
  CHECK(factor_distance(result.factors, compact.solve(options).factors) == 0);
}

}  // namespace btd::test
