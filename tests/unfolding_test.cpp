#include "btd/kernels/unfolding.hpp"

#include "matrices.hpp"
#include "tensors.hpp"

namespace btd::test {
namespace {

/// The fibres along a mode as the rows of a matrix, in the order in which they start in memory.
template <Real S>
GuardedMatrix<double> naive_unfolding(const Array<S>& Y, int mode, double scale) {
  const Shape others = Y.shape().with(mode, 1);
  const Shape strides = dense_strides(others, Y.storage());
  GuardedMatrix<double> unfolded(others.count(), Y.shape()[mode]);
  for_each_position(Y.shape(), [&](const Shape& at) {
    Index row = 0;
    for (int d = 0; d < Y.order(); ++d) row += d != mode ? at[d] * strides[d] : 0;
    unfolded.ref()(row, at[mode]) = scale * Y(at);
  });
  return unfolded;
}

template <Real S>
void check_unfolding(const Array<S>& data, int mode, Index rank, detail::Threads threads) {
  CAPTURE(data.shape(), data.storage(), mode, rank, threads.limit());
  const S scale = 0.5;
  const auto Y = kernels::Unfolding<S>::along(data.view(), mode, scale);
  const GuardedMatrix<double> naive = naive_unfolding(data, mode, scale);
  const Index fibres = naive.ref().rows;
  const Index length = naive.ref().cols;
  REQUIRE(Y.fibres() == fibres);

  Random random(2);
  const auto F = GuardedMatrix<S>::uniform(length, rank, random);
  const auto X = GuardedMatrix<S>::uniform(fibres, rank, random);
  GuardedMatrix<double> YF(fibres, rank);
  GuardedMatrix<double> YtX(length, rank);
  double residual = 0;
  for (Index i = 0; i < fibres; ++i) {
    for (Index r = 0; r < rank; ++r) {
      YF.ref()(i, r) = sum_of(length, [&](Index k) { return naive(i, k) * F(k, r); });
    }
  }
  for (Index k = 0; k < length; ++k) {
    for (Index r = 0; r < rank; ++r) {
      YtX.ref()(k, r) = sum_of(fibres, [&](Index i) { return naive(i, k) * X(i, r); });
    }
    residual += sum_of(fibres, [&](Index i) {
      return std::pow(naive(i, k) - sum_of(rank, [&](Index r) { return X(i, r) * F(k, r); }), 2);
    });
  }

  for_each_instruction_set([&] {
    GuardedMatrix<S> out(fibres, rank);
    Y.times(F.ref(), out.ref(), threads);
    REQUIRE(largest_error(out.ref(), YF) <= sum_tolerance<S>(length));
    REQUIRE(out.guards_intact());

    detail::Sum sum;
    REQUIRE(largest_error(Y.transposed_times(X.ref(), sum, threads), YtX) <=
            sum_tolerance<S>(fibres));

    detail::MatrixBuffer<S> transposed;
    const double squared = Y.squared_residual(X.ref(), F.ref(), transposed, sum, threads);
    REQUIRE(std::abs(squared - residual) <= 100 * epsilon<S> * residual);
  });
}

template <Real S>
void check_every_unfolding(const std::vector<Shape>& shapes, detail::Threads threads) {
  Random random(1);
  for (const Shape& shape : shapes) {
    const Array<double> values = uniform_tensor(shape, random, -1, 1);
    for (const StorageOrder storage : storage_orders) {
      const Array<S> data = stored_as<S>(values, storage);
      for (int mode = 0; mode < shape.order(); ++mode) {
        check_unfolding(data, mode, 1 + random.below(7), threads);
      }
    }
  }
}

}  // namespace

TEMPLATE_TEST_CASE("An unfolding's products and residual are right along every mode", "[kernels]",
                   float, double) {
  const std::vector<Shape> shapes{{1, 1},      {7, 5},       {37, 1},         {1, 41},
                                  {67, 35},    {5, 6, 7},    {33, 3, 19},     {17, 1, 35},
                                  {2, 37, 11}, {3, 4, 5, 7}, {35, 2, 1, 17},  {2, 3, 4, 5, 7},
                                  {1, 1, 9},   {3, 131, 2},  {5, 7, 2, 3, 11}};
  check_every_unfolding<TestType>(shapes, detail::Threads(1));
}

TEMPLATE_TEST_CASE("An unfolding is right across tiles and threads", "[kernels]", float, double) {
  detail::ThreadLedger::of_this_thread().insist();
  const std::vector<Shape> shapes{{2503, 37}, {3, 20011}, {5, 37, 401}, {41, 7, 3, 83}};
  for (const int threads : {1, 3}) {
    check_every_unfolding<TestType>(shapes, detail::Threads(threads));
  }
}

TEST_CASE("A long inner product of floats does not lose its small terms", "[kernels]") {
  constexpr Index count = 1'000'003;
  const std::vector<float> x(count, 0.1F);
  const MatrixRef<const float> column{x.data(), count, 1};
  const double expected = count * std::pow(double{0.1F}, 2);
  CHECK(kernels::inner_product<float>(column, column) == Catch::Approx(expected).epsilon(1e-5));
}

}  // namespace btd::test
