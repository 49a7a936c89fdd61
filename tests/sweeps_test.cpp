#include "btd/kernels/sweeps.hpp"

#include "btd/kernels/box_newton.hpp"
#include "btd/kernels/symmetric.hpp"

#include "matrices.hpp"

namespace btd::test {
namespace {

/// Minimize 1/2 x G x' - m x' for each row x of X, which starts on the simplex.
template <Real S>
struct RowQuadratics {
  GuardedMatrix<S> X;
  GuardedMatrix<S> M;
  GuardedMatrix<S> G;

  RowQuadratics(Index rows, Index rank, Random& random)
      : X(GuardedMatrix<S>::uniform(rows, rank, random, 0.1, 1)),
        M(GuardedMatrix<S>::uniform(rows, rank, random, -2, 4)),
        G(random_gram<S>(rank, 3 * rank + 5, random)) {
    for (Index i = 0; i < rows; ++i) {
      const auto total = static_cast<S>(row_sum(i));
      for (Index r = 0; r < rank; ++r) X.ref()(i, r) /= total;
    }
  }

  Index rows() const { return X.ref().rows; }
  Index rank() const { return X.ref().cols; }
  double row_sum(Index i) const {
    return sum_of(rank(), [&](Index r) { return X(i, r); });
  }
  double descent(Index i, Index r) const {
    return M(i, r) - sum_of(rank(), [&](Index s) { return X(i, s) * G(s, r); });
  }
  double objective(Index i) const {
    return -sum_of(rank(), [&](Index r) { return X(i, r) * (M(i, r) + descent(i, r)); }) / 2;
  }

  kernels::RowProblems<S> arguments(int sweeps, S tolerance) {
    return {X.ref(), M.ref(), G.ref(), sweeps, tolerance};
  }

  void sweep_box(int sweeps, S tolerance, S lower, S upper) {
    kernels::dispatch(kernels::BoxSweeps<S>{arguments(sweeps, tolerance), lower, upper});
  }
  void sweep_simplex(int sweeps, S tolerance) {
    kernels::dispatch(kernels::SimplexSweeps<S>{arguments(sweeps, tolerance)});
  }

  void naive_box_sweep(double lower, double upper) {
    for (Index i = 0; i < rows(); ++i) {
      for (Index r = 0; r < rank(); ++r) {
        X.ref()(i, r) = static_cast<S>(std::clamp(X(i, r) + descent(i, r) / G(r, r), lower, upper));
      }
    }
  }

  void naive_simplex_sweep() {
    for (Index i = 0; i < rows(); ++i) {
      Index p = 0;
      for (Index r = 0; r < rank(); ++r) p = X(i, r) > X(i, p) ? r : p;
      for (Index r = 0; r < rank(); ++r) {
        if (r == p) continue;
        const double t = (descent(i, r) - descent(i, p)) / (G(r, r) - 2 * G(r, p) + G(p, p));
        const auto traded = static_cast<S>(std::clamp(t, -X(i, r), X(i, p)));
        X.ref()(i, r) += traded;
        X.ref()(i, p) -= traded;
      }
    }
  }

  /// Gives component `to` the same source as `from`, or a zero source if `from` is negative.
  void copy_source(Index from, Index to) {
    for (Index r = 0; r < rank(); ++r) G.ref()(r, to) = from < 0 ? 0 : G.ref()(r, from);
    for (Index r = 0; r < rank(); ++r) G.ref()(to, r) = from < 0 ? 0 : G.ref()(from, r);
    for (Index i = 0; i < rows(); ++i) M.ref()(i, to) = from < 0 ? 0 : M.ref()(i, from);
  }
};

/// Sets M so that the result is the minimum within [0, 1], and X to have the same entries on
/// bounds.
template <Real S>
GuardedMatrix<S> plant_minima(RowQuadratics<S>& problem, Random& random) {
  const Index rank = problem.rank();
  // From rows with no entry on a bound to rows with all. The descent there points outwards.
  GuardedMatrix<S> minimum = problem.X;
  for (Index i = 0; i < problem.rows(); ++i) {
    for (Index r = 0; r < rank; ++r) {
      if (random.below(36) < i * 10 % 37) minimum.ref()(i, r) = random.uniform() < 0.7 ? 0 : 1;
    }
    for (Index r = 0; r < rank; ++r) {
      const S x = minimum.ref()(i, r);
      const double push = x == 0 || x == 1 ? 2 * x - 1 : 0;
      problem.M.ref()(i, r) = static_cast<S>(
          push + sum_of(rank, [&](Index s) { return minimum(i, s) * problem.G(s, r); }));
      problem.X.ref()(i, r) = push != 0 ? x : S{0.5};
    }
  }
  return minimum;
}

/// Calls `check(problem)` at sizes on both sides of each instruction set's chunk of rows.
template <Real S, class Check>
void for_each_row_problem(Check check) {
  for_each_instruction_set([&] {
    Random random(1);
    for (const Index rows : {1, 5, 12, 25, 47, 96, 101}) {
      for (const Index rank : {1, 2, 3, 8, 13}) {
        CAPTURE(rows, rank);
        RowQuadratics<S> problem(rows, rank, random);
        check(problem);
        REQUIRE(problem.X.guards_intact());
      }
    }
  });
}

}  // namespace

TEMPLATE_TEST_CASE("BoxSweeps agrees with naive coordinate descent", "[kernels]", float, double) {
  using S = TestType;
  constexpr S infinity = std::numeric_limits<S>::infinity();
  const auto bounds = GENERATE_COPY(std::pair<S, S>(0, infinity), std::pair<S, S>(-0.125, 0.25),
                                    std::pair<S, S>(0.5, 2), std::pair<S, S>(-infinity, infinity));
  const int sweeps = GENERATE(1, 3);
  CAPTURE(bounds.first, bounds.second, sweeps);
  for_each_row_problem<S>([&](RowQuadratics<S>& problem) {
    for (Index r = 0; r < problem.rank(); ++r) {
      problem.X.ref().col(r).eigen().array() =
          problem.X.ref().col(r).eigen().array().max(bounds.first).min(bounds.second);
    }
    RowQuadratics<S> naive = problem;
    for (int sweep = 0; sweep < sweeps; ++sweep) naive.naive_box_sweep(bounds.first, bounds.second);
    problem.sweep_box(sweeps, 0, bounds.first, bounds.second);
    REQUIRE(largest_error(problem.X.ref(), naive.X) <= 50 * epsilon<S>);
  });
}

TEMPLATE_TEST_CASE("BoxNewton descends, and with sweeps reaches each row's minimum", "[kernels]",
                   float, double) {
  using S = TestType;
  for_each_row_problem<S>([](RowQuadratics<S>& problem) {
    RowQuadratics<S> reference = problem;
    for (int sweep = 0; sweep < 300; ++sweep) reference.naive_box_sweep(0, 1);
    const RowQuadratics<S> before = problem;
    const kernels::BoxNewton<S> newton{
        problem.X.ref(), problem.M.ref(), problem.G.ref(), {}, 0, 1, 2};
    kernels::dispatch(newton);
    for (Index i = 0; i < problem.rows(); ++i)
      CHECK(problem.objective(i) <= before.objective(i) + 100 * epsilon<S>);
    for (int round = 0; round < 3; ++round) {
      problem.sweep_box(1, 0, 0, 1);
      kernels::dispatch(newton);
    }
    CHECK(largest_error(problem.X.ref(), reference.X) <= 1000 * epsilon<S>);
    CHECK(problem.X.guards_intact());
  });
}

TEMPLATE_TEST_CASE("BoxNewton finds planted minima, from the free entries or the bound ones",
                   "[kernels]", float, double) {
  using S = TestType;
  const Index rank = GENERATE(13, 29, 64);
  const bool has_inverse = GENERATE(false, true);
  CAPTURE(rank, has_inverse);
  for_each_instruction_set([&] {
    Random random(1);
    RowQuadratics<S> problem(37, rank, random);
    const GuardedMatrix<S> minimum = plant_minima(problem, random);
    detail::MatrixBuffer<double> exact;
    detail::MatrixBuffer<S> inverse;
    detail::assign(exact.resize(rank, rank), problem.G.ref());
    kernels::invert_gram(exact.ref(), 0);
    if (has_inverse) detail::assign(inverse.resize(rank, rank), exact.ref());
    kernels::dispatch(kernels::BoxNewton<S>{problem.X.ref(), problem.M.ref(), problem.G.ref(),
                                            inverse.ref(), 0, 1, 10});
    CHECK(largest_error(problem.X.ref(), minimum) <= 1000 * epsilon<S>);
    CHECK(problem.X.guards_intact());
  });
}

TEMPLATE_TEST_CASE("A simplex sweep agrees with naive trades", "[kernels]", float, double) {
  for_each_row_problem<TestType>([](RowQuadratics<TestType>& problem) {
    RowQuadratics<TestType> naive = problem;
    naive.naive_simplex_sweep();
    problem.sweep_simplex(1, 0);
    REQUIRE(largest_error(problem.X.ref(), naive.X) <= 50 * epsilon<TestType>);
  });
}

TEMPLATE_TEST_CASE("SimplexSweeps reaches each row's minimum", "[kernels]", float, double) {
  for_each_row_problem<TestType>([](RowQuadratics<TestType>& problem) {
    for (int call = 0; call < 8; ++call) problem.sweep_simplex(50, 0);
    // At the minimum, all weight lies on the entries of steepest descent.
    double gap = 0;
    double drift = 0;
    double least = 0;
    for (Index i = 0; i < problem.rows(); ++i) {
      const double mean =
          sum_of(problem.rank(), [&](Index r) { return problem.X(i, r) * problem.descent(i, r); });
      for (Index r = 0; r < problem.rank(); ++r) {
        gap = std::max(gap, problem.descent(i, r) - mean);
        least = std::min(least, problem.X(i, r));
      }
      drift += std::abs(problem.row_sum(i) - 1) / static_cast<double>(problem.rows());
    }
    REQUIRE(least == 0);
    REQUIRE(drift <= 50 * epsilon<TestType>);
    REQUIRE(gap <= 1000 * epsilon<TestType>);
  });
}

TEMPLATE_TEST_CASE("Sweeps descend when sources are zero or repeated", "[kernels]", float, double) {
  const bool on_simplex = GENERATE(false, true);
  for_each_row_problem<TestType>([&](RowQuadratics<TestType>& problem) {
    if (problem.rank() < 3) return;
    problem.copy_source(0, 1);
    problem.copy_source(-1, 2);
    const RowQuadratics<TestType> before = problem;
    on_simplex ? problem.sweep_simplex(5, 0) : problem.sweep_box(5, 0, 0, 10);
    for (Index i = 0; i < problem.rows(); ++i) {
      REQUIRE(problem.objective(i) <= before.objective(i) + 50 * epsilon<TestType>);
    }
  });
}

TEMPLATE_TEST_CASE("A row's sweeps do not depend on its neighbours", "[kernels]", float, double) {
  using S = TestType;
  const bool on_simplex = GENERATE(false, true);
  const auto sweep = [&](RowQuadratics<S>& problem, Index first, Index count) {
    kernels::RowProblems<S> rows = problem.arguments(20, S{0.0625});
    rows.X = rows.X.middle_rows(first, count);
    rows.M = rows.M.middle_rows(first, count);
    on_simplex ? kernels::dispatch(kernels::SimplexSweeps<S>{rows})
               : kernels::dispatch(kernels::BoxSweeps<S>{rows, 0, 10});
  };
  for_each_row_problem<S>([&](RowQuadratics<S>& together) {
    RowQuadratics<S> alone = together;
    sweep(together, 0, together.rows());
    for (Index i = 0; i < alone.rows(); ++i) sweep(alone, i, 1);
    REQUIRE(largest_error(together.X.ref(), alone.X) <= 50 * epsilon<S>);
  });
}

}  // namespace btd::test
