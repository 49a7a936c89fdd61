#ifdef BTD_MPIRUN

#include <limits>

#include "catch.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

/// Runs a group of processes for each command.
Outcome launch(const std::vector<std::pair<int, Arguments>>& groups) {
  Arguments line;
  for (const auto& [processes, arguments] : groups) {
    if (!line.empty()) line.emplace_back(":");
    line.insert(line.end(), {"-n", std::to_string(processes), BTD_COMMAND});
    line.append_range(arguments);
  }
  return Process(line, [] {}, BTD_MPIRUN).wait();
}

/// mpirun adds lines of its own.
void check_one_message(const Outcome& outcome, int status, const std::string& cause) {
  CAPTURE(outcome.err);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, Catch::Matchers::ContainsSubstring(cause));
  CHECK(outcome.err.find("btd: ") == outcome.err.rfind("btd: "));
}

TEST_CASE("under mpirun the command writes the results of a single process", "[mpi]") {
  const Workbench bench(
      stored_as<double>(mixture({11, 13, 8}, 3), GENERATE(from_range(storage_orders))));
  save(bench.scratch / "mask.npy", tabulate({11, 13, 8}, [](const Shape& at) {
         return at[0] != 4 && (at[1] + at[2]) % 5 > 0;
       }));
  auto [processes, options] = GENERATE(table<int, std::string>(
      {{1, "--rank 3"},
       {2, "--rank 2 --restarts 3 --penalty core=smoothness(0.001) --max-iterations 9"},
       {2, "--constraint nonnegative"},
       {3, "--model cp --rank 2 --objective kl --max-iterations 9 --mask "},
       {3,
        "--model tucker --rank 3 --constraint mode2=simplex:columns "
        "--split-mode 2 --max-iterations 9"}}));
  if (options.ends_with("--mask ")) options += bench.scratch / "mask.npy";
  CAPTURE(options);
  const auto alone = bench.run(options);
  const Array<double> weights = load(bench.out / "mode0.npy");
  const Outcome outcome = launch({{processes, bench.command(options)}});
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out.find("Results:") == outcome.out.rfind("Results:"));
  CHECK(relative_distance(load(bench.out / "mode0.npy"), weights) < 1e-6);
  const auto summary = bench.summary();
  auto warnings = summary.at("warnings");
  if (summary.at("input").at("missing_entries") > 0) {
    CHECK(warnings.back().get<std::string>().starts_with("There is no filled.npy"));
    warnings.erase(warnings.size() - 1);
  }
  CHECK(warnings == alone.at("warnings"));
  CHECK(summary.at("processes").is_null() == (processes == 1));
  if (summary.at("input").at("missing_entries") == 0)
    CHECK(std::abs(bench.recomputed_error() - alone.at("relative_error").get<double>()) < 1e-9);
}

TEST_CASE("under mpirun, bad input on one process ends them all with one message", "[mpi]") {
  Array<double> Y = mixture({6, 9, 8}, 3);
  const Workbench bench(Y);
  Arguments other = bench.command("--rank 2");
  std::string cause;
  SECTION("in its slab") {
    Y(1, 8, 7) = std::numeric_limits<double>::infinity();
    save(bench.input, Y);
    cause = "infinite value at index (1, 8, 7)";
  }
  SECTION("in its copy of the file") { other[1] = cause = bench.scratch / "absent.npy"; }
  SECTION("in its arguments, while the others wait in the fit") {
    other.emplace_back(cause = "--unknown");
  }
  check_one_message(launch({{2, bench.command("--rank 2")}, {1, other}}), 2, cause);
  CHECK_FALSE(fs::exists(bench.out));
}

TEST_CASE("processes resume from the last checkpoint that all of them wrote", "[mpi]") {
  const Workbench bench(mixture({11, 13, 8}, 5, 0.3));
  const fs::path folder = bench.scratch / "saved";
  const auto run = [&](const std::string& options) {
    REQUIRE(launch({{2, bench.command("--model cp --rank 4 --no-report " + options)}}).status == 0);
    return contents_of(bench.out / "mode1.npy");
  };
  const std::string unbroken = run("");
  const std::string saving = "--checkpoint " + folder.string();
  const fs::path first = folder / "fit-of-11x13x8-rank-4-seed-0.btd";
  const fs::path second = folder / "fit-of-11x13x8-rank-4-seed-0-part-1.btd";
  run(saving + " --max-iterations 3");
  const std::string old_second = contents_of(second);
  const std::string old_first = contents_of(first);
  run(saving + " --max-iterations 6");

  // As a kill leaves them: between the two processes' renames, or between their writes.
  if (GENERATE(true, false)) {
    fs::rename(second, second.string() + ".next");
    // A part that is missing is refused, and costs none of the others.
    write_file(second, old_second);
    fs::rename(first, bench.scratch / "away");
    check_one_message(launch({{2, bench.command("--model cp --rank 4 " + saving)}}), 2,
                      "lacks its part");
    CHECK(fs::exists(second.string() + ".next"));
    fs::rename(bench.scratch / "away", first);
  } else {
    fs::rename(first, first.string() + ".next");
    write_file(first, old_first);
  }
  write_file(second, old_second);
  CHECK(run(saving) == unbroken);
  check_failure(bench.attempt("--model cp --rank 4 " + saving), 2, "checkpoint of 2 processes");
}

}  // namespace
}  // namespace btd::test

#endif
