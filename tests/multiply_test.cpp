#include "btd/kernels/multiply.hpp"

#include "matrices.hpp"

namespace btd::test {
namespace {

struct ProductSize {
  Index rows;  ///< Of A, which sets the vector width in both products.
  Index cols;  ///< Of A.
  Index rank;  ///< The columns of B and C.
};

/// Every remainder of the register blocks, and sizes on both sides of each cache block.
std::vector<ProductSize> awkward_product_sizes() {
  std::vector<ProductSize> sizes;
  for (Index rows = 1; rows <= 100; ++rows) sizes.push_back({rows, 1 + rows % 9, 1 + rows % 11});
  for (Index rank = 1; rank <= 13; ++rank) sizes.push_back({67, 7, rank});
  for (const Index cols : {1, 31, 32, 33, 65, 130}) sizes.push_back({53, cols, 5});
  for (const Index rows : {511, 512, 513, 1023, 1025, 2049, 4099}) sizes.push_back({rows, 5, 4});
  sizes.push_back({3, 1000, 2});
  sizes.push_back({49, 9, 128});
  return sizes;
}

template <Real S>
void check_product(const ProductSize& size, bool transposed, kernels::Into into, Random& random) {
  const bool add = into == kernels::Into::add;
  CAPTURE(size.rows, size.cols, size.rank, add);
  const Index rows = transposed ? size.cols : size.rows;
  const Index depth = transposed ? size.rows : size.cols;
  const auto A = GuardedMatrix<S>::uniform(size.rows, size.cols, random, -1, 1, random.below(4));
  const auto B = GuardedMatrix<S>::uniform(depth, size.rank, random, -1, 1, random.below(4));
  // What is to be overwritten starts as NaN, as fresh memory may.
  const auto before =
      add ? GuardedMatrix<S>::uniform(rows, size.rank, random) : GuardedMatrix<S>(rows, size.rank);
  GuardedMatrix<S> C = before;
  const S alpha = -0.75;

  (transposed ? kernels::multiply_transposed<S> : kernels::multiply<S>)(C.ref(), A.ref(), B.ref(),
                                                                        alpha, into, A.ref());

  const auto expected = [&](Index i, Index j) {
    const auto term = [&](Index k) { return (transposed ? A(k, i) : A(i, k)) * B(k, j); };
    return alpha * sum_of(depth, term) + (add ? before(i, j) : 0);
  };
  REQUIRE(largest_error(C.ref(), expected) <= sum_tolerance<S>(depth));
  REQUIRE(C.guards_intact());
}

template <Real S>
void check_products(bool transposed) {
  for_each_instruction_set([&] {
    Random random(1);
    for (const ProductSize& size : awkward_product_sizes()) {
      check_product<S>(size, transposed, kernels::Into::overwrite, random);
      check_product<S>(size, transposed, kernels::Into::add, random);
    }
  });
}

}  // namespace

TEMPLATE_TEST_CASE("multiply agrees with naive loops", "[kernels]", float, double) {
  check_products<TestType>(false);
}

TEMPLATE_TEST_CASE("multiply_transposed agrees with naive loops", "[kernels]", float, double) {
  check_products<TestType>(true);
}

}  // namespace btd::test
