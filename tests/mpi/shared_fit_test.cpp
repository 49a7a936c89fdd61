// Every process runs each test, and compares the shared fit with one that it makes alone.

#include <limits>

#include "btd/mpi/mpi.hpp"
#include "catch.hpp"
#include "fitting_models.hpp"
#include "objectives.hpp"
#include "refusal.hpp"
#include "tensors.hpp"

namespace btd::test {
namespace {

struct World {
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~World() { MPI_Finalize(); }
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  [[nodiscard]] bool is_last() const { return rank + 1 == size; }

  int rank = 0;
  int size = 1;
};

const World& world() {
  static const World running;
  return running;
}

/// Slabs as uneven as can be: one index for the first process, two for the next, and so on, and all
/// the rest for the last.
template <Real S>
Array<S> own_slab(const Array<S>& whole, int split) {
  const Index first = world().rank * (world().rank + 1) / 2;
  const Index count = world().is_last() ? whole.shape()[split] - first : world().rank + 1;
  return Array<S>(whole.view().slice(split, first, count), whole.storage());
}

/// A fit, to be made both shared and alone.
struct Sharing {
  Problem problem;
  int split = 0;
  Options options = {.max_iterations = 12};
  std::function<Objective<double>(const Objective<double>&)> with_terms = std::identity();
  std::optional<Array<double>> mask = {};
  std::optional<Constraints<double>> constraints = {};
  Strategy strategy = {};
  std::optional<RankSearch> search = {};

  struct Outcome {
    Result result;
    Diagnostics diagnostics;
    double consistency = 0;
    mpi::Traffic traffic;
  };

  /// Only the first process gets the factors of a shared fit.
  [[nodiscard]] Outcome fit(bool shared) const {
    if (problem.model.rank_per_mode) return fit_as<Tucker>(shared);
    return problem.model.name == cp().name ? fit_as<CP>(shared) : fit_as<Tucker1>(shared);
  }

  template <template <class, int> class Kind>
  [[nodiscard]] Outcome fit_as(bool shared) const {
    const Array<double> all = stored_as<double>(problem.data, problem.storage);
    const Array<double> own = own_slab(all, split);
    Objective<double> Y = with_terms(shared ? mpi::slab(own, split) : Objective(all));
    if (mask) Y = Y.with_mask(shared ? own_slab(*mask, split) : *mask);
    const auto how = constraints.value_or(constraints_for<double>(
        problem.set, problem.model.zero_factors(all.shape(), problem.ranks())));
    const auto found = search ? factorize<Kind>(Y, *search, how, options, strategy)
                              : factorize<Kind>(Y, problem.ranks(), how, options, strategy);
    Outcome outcome{{{}, found.summary, found.stats}, {}, 0, mpi::traffic(Y)};
    outcome.diagnostics = diagnose(found.model, Y);
    if constexpr (requires { core_consistency(found.model, Y); })
      outcome.consistency = core_consistency(found.model, Y);
    if (const auto model = mpi::gather(found.model, Y)) outcome.result.factors = factors_of(*model);
    return outcome;
  }

  void check(double bound = 1e-8) const {
    CAPTURE(problem, split, world().rank);
    const Outcome shared = fit(true);
    const Outcome alone = fit(false);
    const auto check_close = [&](const std::vector<double>& a, const std::vector<double>& b) {
      CHECK_THAT(a, Catch::Matchers::Approx(b).epsilon(100 * bound).margin(bound));
    };
    CHECK(shared.result.summary.stages == alone.result.summary.stages);
    CHECK(shared.result.summary.missing_entries == alone.result.summary.missing_entries);
    check_close(shared.result.stats.column("objective"), alone.result.stats.column("objective"));
    for (const Statistic& statistic : options.stats)
      check_close({shared.result.stats.column(statistic.name).back()},
                  {alone.result.stats.column(statistic.name).back()});
    for (std::size_t k = 0; k < alone.result.summary.starts.size(); ++k)
      check_close({shared.result.summary.starts.at(k).match_score},
                  {alone.result.summary.starts[k].match_score});
    check_close(shared.diagnostics.sample_residuals, alone.diagnostics.sample_residuals);
    check_close(shared.diagnostics.explained_variance, alone.diagnostics.explained_variance);
    if (alone.consistency > -1000) check_close({shared.consistency}, {alone.consistency});
    CHECK(shared.result.factors.empty() == (world().rank > 0));
    if (world().rank == 0)
      CHECK(factor_distance(shared.result.factors, alone.result.factors) < bound);
  }
};

const Shape cube{7, 9, 6};

TEST_CASE("a shared fit equals a single one for every model, split, storage order and constraint") {
  Sharing sharing{
      Problem::noisy(GENERATE(from_range(models())), cube, 3, GENERATE(from_range(feasible_sets))),
      GENERATE(0, 1, 2)};
  sharing.problem.storage = GENERATE(from_range(storage_orders));
  sharing.check();
}

TEST_CASE("a long shared fit follows a single one, compressed or not") {
  const Shape shape = GENERATE(Shape{40, 36, 30}, Shape{600, 9, 7}, Shape{70, 500});
  Sharing sharing{Problem::noisy(GENERATE(from_range(models())), shape), GENERATE(0, 1), {}};
  sharing.options.compression = GENERATE(Compression::automatic, Compression::never);
  // Over hundreds of iterations, rounding alone moves a Tucker model's factors, which the data does
  // not determine: another storage order does so too.
  if (sharing.problem.model.rank_per_mode) sharing.options.max_iterations = 60;
  sharing.check(1e-6);
}

TEST_CASE("every step, order, start and statistic can be shared") {
  Sharing sharing{Problem::noisy(GENERATE(from_range(models())), cube, 3, Feasible::densities),
                  GENERATE(0, 2)};
  const auto vary = GENERATE(
      as<void (*)(Options&)>(), [](Options& options) { options.step = StepRule::columns; },
      [](Options& options) { options.step = StepRule::lipschitz; },
      [](Options& options) { options.step = StepRule::diagonal; },
      [](Options& options) { options.step = StepRule::spectral; },
      [](Options& options) { options.order = UpdateOrder::random; },
      [](Options& options) { options.start = Start::svd; },
      [](Options& options) { options.start = Start::successive_projection; },
      [](Options& options) { options.compression = Compression::always; },
      [](Options& options) {
        options.stats = {stat::gradient_norm(), stat::iterate_difference(),
                         stat::factor_norm(mode(0))};
      });
  vary(sharing.options);
  sharing.check();
}

TEST_CASE("losses, masks and penalties can be shared") {
  const Feasible set = GENERATE(Feasible::nonnegative, Feasible::simplex_columns);
  Sharing sharing{proportions(GENERATE(from_range(models())), cube, 2, set),
                  GENERATE(0, 1, 2),
                  {.max_iterations = 6}};
  const int kind = GENERATE(range(0, 5));
  CAPTURE(kind);
  if (kind == 1 || kind == 2) sharing.mask = random_mask(cube, 0.3);
  sharing.with_terms = [kind](const Objective<double>& Y) {
    if (kind == 3) return Y.with_loss(huber_loss(0.02));
    if (kind == 4)
      return Y.with_penalty(mode(0), ridge_penalty(0.01)).with_penalty(mode(0), l1_penalty(0.01));
    return kind == 2 ? Y : Y.with_loss(kl_loss);
  };
  sharing.check(1e-6);
}

TEST_CASE("constraints hold on groups that span the processes") {
  using Any = AnyConstraint<double>;
  const std::vector<Any> spanning{simplex(columns),
                                  simplex(whole),
                                  l1_ball(columns, 0.5),
                                  l2_sphere(columns),
                                  scaled(columns, 3, 2),
                                  unimodal(columns),
                                  k_sparse(columns, 4),
                                  orthonormal(columns),
                                  compose(nonnegative, l2_ball(columns)),
                                  compose(nonnegative, scaled(columns, 1))};
  const Any& constraint = spanning.at(GENERATE_REF(range(std::size_t{0}, spanning.size())));
  CAPTURE(constraint.name());
  Sharing sharing{Problem::noisy(GENERATE(from_range(models())), cube)};
  sharing.constraints.emplace().add(on_mode(0, constraint));
  sharing.check();
}

TEST_CASE("under KL, any constraint may span the processes") {
  Sharing sharing{proportions(GENERATE(from_range(models())), cube), 0, {.max_iterations = 4}};
  sharing.with_terms = [](const Objective<double>& Y) { return Y.with_loss(kl_loss); };
  sharing.constraints.emplace().add(on_mode(0, l2_ball(columns, 0.5)));
  sharing.check(1e-6);
}

TEST_CASE("rank search, restarts and given factors can be shared") {
  Sharing sharing{Problem::noisy(GENERATE(from_range(models())), {12, 9, 10}), GENERATE(0, 1)};
  SECTION("the knee") { sharing.search = {.max_rank = 5}; }
  SECTION("cross-validation") {
    sharing.search = {.max_rank = 3, .estimator = KneeEstimator::cross_validation};
  }
  SECTION("restarts") { sharing.strategy.restarts = 3; }
  SECTION("a start") { sharing.options.given = start_from(sharing.problem.random_factors(4)); }
  SECTION("extreme data") { sharing.problem.data = multiplied(sharing.problem.data, 1e120); }
  sharing.check(1e-6);
}

TEST_CASE("float data is shared as float") {
  const Array<float> all = stored_as<float>(Problem::noisy(cp(), cube).data);
  const Array<float> own = own_slab(all, 1);
  const auto shared = factorize<CP>(mpi::slab(own, 1), 3, nonnegative, {.max_iterations = 8});
  const auto alone = factorize<CP>(all, 3, nonnegative, {.max_iterations = 8});
  CHECK(shared.model.matrix(1).rows() == own.shape()[1]);
  CHECK(shared.model.matrix(0).isApprox(alone.model.matrix(0), 1e-3F));
}

TEST_CASE("an iteration sends the bytes that the manual says") {
  constexpr Index R = 3;
  const Index kind = GENERATE(range(0, 3));
  const bool under_kl = GENERATE(false, true);
  CAPTURE(kind, under_kl);
  // Steps without momentum are never repeated.
  Sharing sharing{proportions(models().at(kind), {7, 40, 6}, R),
                  1,
                  {.tolerance = 0, .max_iterations = 3, .momentum = false}};
  if (under_kl)
    sharing.with_terms = [](const Objective<double>& Y) { return Y.with_loss(kl_loss); };
  const Index before = sharing.fit(true).traffic.bytes;
  sharing.options.max_iterations = 4;
  const Index small_rows = kind == 0 ? 7 : 7 + 6;
  const Index core_size = kind == 2 ? R * R * R : 0;
  const Index numbers = under_kl
                            ? small_rows * R * (R + 3) / 2 + core_size + R * R + (kind == 2 ? 5 : 3)
                            : small_rows * R + core_size + R * R + 1;
  CHECK(sharing.fit(true).traffic.bytes - before == 8 * numbers);
}

TEST_CASE("bad input on one process is refused on all, with one message") {
  Sharing sharing{proportions(cp(), cube), 1};
  const auto fit = [&] { static_cast<void>(sharing.fit(true)); };
  SECTION("NaN") {
    sharing.problem.data(2, 8, 1) = std::numeric_limits<double>::quiet_NaN();
    check_refusal(fit, {"NaN at index (2, 8, 1)"});
  }
  SECTION("a negative count") {
    sharing.problem.data(2, 8, 1) = -1;
    sharing.with_terms = [](const Objective<double>& Y) { return Y.with_loss(kl_loss); };
    check_refusal(fit, {"-1 at index (2, 8, 1)"});
  }
  SECTION("an option out of range") {
    if (world().is_last()) sharing.options.tolerance = -1;
    check_refusal(fit, {"tolerance is -1"});
  }
  SECTION("multiscale") {
    sharing.strategy.continuous_modes = {2};
    check_refusal(fit, {"multiscale runs on one process"});
  }
  SECTION("smoothness across the slabs") {
    sharing.with_terms = [](const Objective<double>& Y) {
      return Y.with_penalty(mode(1), smoothness_penalty(0.1));
    };
    check_refusal(fit, {"mode1 is shared", "another mode"});
  }
  if (world().size == 1) return;
  SECTION("another seed") {
    sharing.options.seed = static_cast<std::uint64_t>(world().rank);
    check_refusal(fit, {"the processes differ"});
  }
  SECTION("a slab of another shape") {
    if (world().is_last()) sharing.problem = proportions(cp(), cube.with(0, 8));
    check_refusal(fit, {"the same size along the others"});
  }
}

TEST_CASE("a callback on one process ends the fit on all") {
  Sharing sharing{Problem::noisy(cp(), cube)};
  if (world().is_last())
    sharing.options.callback = [](const Progress& progress) { return progress.iteration < 2; };
  const Summary summary = sharing.fit(true).result.summary;
  CHECK(summary.stop_reason == StopReason::cancelled);
  CHECK(summary.iterations == 2);
}

TEST_CASE("even shares cover a mode") {
  Index next = 0;
  for (int process = 0; process < 4; ++process) {
    const mpi::Share share = mpi::share_of(10, process, 4);
    CHECK(share.first == std::exchange(next, next + share.count));
    CHECK(share.count == (process < 2 ? 3 : 2));
  }
}

}  // namespace
}  // namespace btd::test
