#include <map>
#include <sstream>

#include "btd/io/saved_file.hpp"
#include "catch.hpp"
#include "objectives.hpp"
#include "refusal.hpp"
#include "tensors.hpp"

namespace btd::test {
namespace {

struct Killed {};

/// Checkpoints after every iteration, without the wait for a disk. It can end a run in a save.
class CheckpointsInMemory final : public Checkpoints {
 public:
  bool recover(const std::string& name, const detail::Team* /*team*/) override {
    return files_.contains(name);
  }
  bool due(const std::string& /*name*/) override { return true; }

  void load(const std::string& name, const detail::Team* /*team*/,
            const Contents& contents) override {
    std::istringstream in(files_.at(name));
    detail::FileReader reader(in, files_.at(name).size());
    contents(reader);
  }

  void save(const std::string& name, const detail::Team* /*team*/,
            const Contents& contents) override {
    if (saves_left-- == 0) throw Killed();
    std::ostringstream out;
    detail::FileWriter writer(out);
    contents(writer);
    files_[name] = out.str();
  }

  int saves_left = -1;

 private:
  std::map<std::string, std::string> files_;
};

void check_same_bits(const Result& resumed, const Result& unbroken) {
  CHECK(factor_distance(resumed.factors, unbroken.factors) == 0);
  CHECK(resumed.stats.column("objective") == unbroken.stats.column("objective"));
  CHECK(resumed.stats.column("stage") == unbroken.stats.column("stage"));
  CHECK(resumed.summary.stages == unbroken.summary.stages);
  CHECK(resumed.summary.stop_reason == unbroken.summary.stop_reason);
  CHECK(resumed.summary.repeated_iterations == unbroken.summary.repeated_iterations);
}

/// Kills each run once it has saved `saves` times, until one gets to the end.
void check_resumes(const Problem& problem, const Terms& terms, Options options,
                   Strategy strategy = {}, const std::optional<RankSearch>& search = {},
                   int saves = 1) {
  CAPTURE(problem);
  options.threads = 1;
  const Result unbroken = solve(problem, terms, options, strategy, search);
  const auto checkpoints = std::make_shared<CheckpointsInMemory>();
  strategy.checkpoints = checkpoints;
  Result resumed;
  int runs = 0;
  for (; resumed.factors.empty() && runs < 1000; ++runs) {
    checkpoints->saves_left = saves;
    try {
      resumed = solve(problem, terms, options, strategy, search);
    } catch (const Killed&) {
      continue;
    }
  }
  CHECK(runs > 2);
  REQUIRE_FALSE(resumed.factors.empty());
  check_same_bits(resumed, unbroken);
}

TEST_CASE("a fit that is killed after every iteration resumes to the same bits", "[resume]") {
  Problem problem = Problem::noisy(GENERATE(from_range(models())), {7, 9, 6}, 3,
                                   GENERATE(from_range(feasible_sets)));
  problem.precision = GENERATE(from_range(precisions));
  check_resumes(problem, {}, {.max_iterations = 40});
}

TEST_CASE("every step, order and stage resumes to the same bits", "[resume]") {
  const Problem problem =
      Problem::noisy(GENERATE(from_range(models())), {12, 9, 10}, 3, Feasible::simplex_columns);
  const Options options = GENERATE(
      Options{.max_iterations = 15, .step = StepRule::spectral},
      Options{.max_iterations = 15, .step = StepRule::diagonal, .order = UpdateOrder::random},
      Options{.max_iterations = 15, .order = UpdateOrder::recursive},
      Options{.max_iterations = 30, .rescale = true},
      Options{.max_iterations = 60, .compression = Compression::always});
  check_resumes(problem, {}, options);
}

TEST_CASE("losses, gaps, penalties and sparse data resume to the same bits", "[resume]") {
  const Shape shape{7, 9, 6};
  const Terms terms = GENERATE_REF(Terms{LossName::kl}, Terms{LossName::l1},
                                   Terms{.weights = random_mask(shape, 0.4)},
                                   Terms{.penalties = {{mode(0), l1_penalty(0.01)}}},
                                   Terms{.loss = LossName::kl, .sparse = true});
  check_resumes(proportions(GENERATE(from_range(models())), shape), terms, {.max_iterations = 25});
}

TEST_CASE("rank search, restarts and multiscale resume to the same bits", "[resume]") {
  Problem problem = Problem::noisy(GENERATE(from_range(models())), {8, 9, 7}, 2);
  check_resumes(problem, {}, {}, {}, RankSearch{.max_rank = 4}, 3);
  check_resumes(problem, {}, {.max_iterations = 20}, {.restarts = 3}, {}, 7);
  problem.data =
      tabulate({4, 40, 30}, [](const Shape& at) { return std::log(2 + at[0] * at[1] + at[2]); });
  check_resumes(problem, {}, {.max_iterations = 30}, {.continuous_modes = {1, 2}}, {}, 5);
}

TEST_CASE("a fit that was cancelled or ran out of iterations goes on where it was", "[resume]") {
  const Problem problem = Problem::noisy(cp(), {7, 9, 6});
  const Strategy saving{.checkpoints = std::make_shared<CheckpointsInMemory>()};
  CHECK(problem.solve({.max_iterations = 4}, saving).summary.stop_reason ==
        StopReason::iteration_limit);
  std::vector<int> seen;
  const auto until_six = [&](const Progress& progress) {
    return seen.emplace_back(progress.iteration) < 6;
  };
  CHECK(problem.solve({.callback = until_six}, saving).summary.stop_reason ==
        StopReason::cancelled);
  CHECK(seen == std::vector{5, 6});
  check_same_bits(problem.solve({}, saving), problem.solve());
}

TEST_CASE("a fit that a stop rule ended stays ended", "[resume]") {
  const Problem problem = Problem::noisy(cp(), {7, 9, 6});
  const Strategy saving{.checkpoints = std::make_shared<CheckpointsInMemory>()};
  const Options options{.stop = {at_least(stat::iteration(), 3)}};
  for (int run = 0; run < 2; ++run) CHECK(problem.solve(options, saving).summary.iterations == 3);
}

TEST_CASE("a checkpoint of another fit is refused", "[resume]") {
  Problem problem = Problem::noisy(cp(), {7, 9, 6});
  const Strategy saving{.checkpoints = std::make_shared<CheckpointsInMemory>()};
  problem.solve({.max_iterations = 4}, saving);
  check_refusal([&] { problem.solve({.momentum = false}, saving); }, {"other settings"});
  check_refusal([&] { problem.solve({.start = Start::svd}, saving); }, {"other settings"});
  check_refusal([&] { solve(problem, {LossName::huber}, {}, saving); }, {"other settings"});
  // A search must not take this for a rank that the constraints rule out.
  const Strategy searching{.checkpoints = std::make_shared<CheckpointsInMemory>()};
  problem.search({.max_rank = 3}, {}, searching);
  check_refusal([&] { problem.search({.max_rank = 3}, {.start = Start::svd}, searching); },
                {"it is a checkpoint"});
  Options holding{.max_iterations = 4,
                  .given = {frozen(mode(0), problem.random_factors(1).front().values)},
                  .seed = 1};
  problem.solve(holding, saving);
  holding.given.front().values = multiplied(holding.given.front().values, 2);
  check_refusal([&] { problem.solve(holding, saving); }, {"other settings"});
  // This keeps the norm.
  std::swap(problem.data(1, 2, 3), problem.data(3, 2, 1));
  check_refusal([&] { problem.solve({}, saving); }, {"other data"});
}

}  // namespace
}  // namespace btd::test
