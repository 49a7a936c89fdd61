#include <limits>

#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

void check_refused(const Workbench& bench, const std::string& options, const std::string& cause) {
  CAPTURE(options);
  check_failure(bench.attempt(options), 2, cause);
  CHECK_FALSE(fs::exists(bench.out));
}

TEST_CASE("an entry that is not finite is refused by its index", "[cli]") {
  using Limits = std::numeric_limits<double>;
  auto data = mixture({6, 5, 8}, 3);
  data(4, 2, 7) = GENERATE(Limits::quiet_NaN(), Limits::infinity());
  check_refused(Workbench(data), "--rank 2", "4, 2, 7");
}

TEST_CASE("data that is not a matrix or tensor is refused", "[cli]") {
  check_refused(Workbench(Array<double>(Shape{})), "--rank 1", "order 0");
  check_refused(Workbench(Array<double>(Shape{5})), "--rank 1", "order 1");
  check_refused(Workbench(Array<double>(Shape{5, 0})), "--rank 1", "empty");
}

TEST_CASE("a bad option is refused by name", "[cli]") {
  const auto [options, cause] = GENERATE(table<std::string, std::string>({
      {"--rank automatic", "--rank is 'automatic'"},
      {"--max-rank 2", "max_rank is 2"},
      {"--rank 2 --restarts 0", "restarts is 0"},
      {"--rank 2 --continuous-modes 1,3", "continuous mode 3"},
      {"--rank 0", "rank is 0"},
      {"--rank -1", "rank is -1"},
      {"--rank 2.5", "--rank is '2.5'"},
      {"--rank 2,2", "one rank"},
      {"--rank 1000000", "rank is 1000000"},
      {"--rank 99999999999999999999", "--rank is"},
      {"--rank 2 --rank 3", "--rank"},
      {"--rank 2 --model pca", "--model is 'pca'"},
      {"--rank 2 --objective l3", "--objective is 'l3'"},
      {"--rank 2 --step newton", "--step is 'newton'"},
      {"--rank 2 --stat speed", "--stat is 'speed'"},
      {"--rank 2 --seed -1", "--seed is '-1'"},
      {"--rank 2 --threads many", "--threads is 'many'"},
      {"--rank 2 --target-error nan", "--target-error is 'nan'"},
      {"--rank 2 --target-error 0,1", "--target-error is '0,1'"},
      {"--rank 2 --colour", "--colour"},
  }));
  check_refused(Workbench(), options, cause);
}

TEST_CASE("a file that cannot be read is refused by name and cause", "[cli]") {
  const Workbench bench;
  fs::resize_file(bench.input, fs::file_size(bench.input) - 1);
  check_refused(bench, "--rank 2", "input.npy': it is truncated");
  write_file(bench.input, "1,2\n3,4\n");
  check_refused(bench, "--rank 2", "input.npy': it is not a NumPy .npy file");
  fs::remove(bench.input);
  check_refused(bench, "--rank 2", "input.npy': No such file");
  fs::create_directory(bench.input);
  check_refused(bench, "--rank 2", "input.npy': Is a directory");
}

TEST_CASE("a line break in a file name does not break the message", "[cli]") {
  Workbench bench;
  bench.input = bench.scratch / "two\nlines.npy";
  check_refused(bench, "--rank 2", "two lines.npy");
}

TEST_CASE("a missing or unknown subcommand is refused", "[cli]") {
  check_failure(Process(Arguments{}).wait(), 2, "subcommand is required");
  check_failure(Process({"factor"}).wait(), 2, "factor");
}

}  // namespace
}  // namespace btd::test
