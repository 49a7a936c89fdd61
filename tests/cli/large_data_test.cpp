#include <sys/resource.h>

#include <bit>
#include <csignal>
#include <thread>

#include "btd/io/npy_header.hpp"
#include "catch.hpp"
#include "problems.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

/// Whole numbers from 1 to about 200, which every type holds.
Array<double> counts_like(const Shape& shape, StorageOrder storage) {
  const Array<double> mixed = mixture(shape, 3, 0.1);
  return tabulate(shape, [&](const Shape& at) { return 1 + std::round(60 * mixed(at)); }, storage);
}

template <class Stored>
void save_typed(const fs::path& path, const Array<double>& values, const std::string& type) {
  std::string contents = detail::npy::format_header({type, values.storage(), values.shape()});
  for (Index k = 0; k < values.size(); ++k) {
    auto bytes =
        std::bit_cast<std::array<char, sizeof(Stored)>>(static_cast<Stored>(values.data()[k]));
    if (type[0] != detail::npy::native_byte_order) std::ranges::reverse(bytes);
    contents.append(bytes.data(), bytes.size());
  }
  write_file(path, contents);
}

TEST_CASE("a file of integers gives the fit of the same numbers as doubles", "[cli]") {
  const Shape shape = GENERATE(Shape{40, 37, 33}, Shape{5, 3, 700}, Shape{900, 7});
  const Array<double> counts = counts_like(shape, GENERATE(from_range(storage_orders)));
  const std::string options =
      std::string("--no-report --max-iterations 25 --constraint nonnegative ") +
      GENERATE("--rank 3", "--model cp --rank 3", "--model tucker --rank 2 --compression never",
               "--rank 2 --objective kl", "--model cp --rank 2 --missing 50",
               "--rank 2 --continuous-modes 1");
  CAPTURE(shape, counts.storage(), options);
  const Workbench bench(counts);
  const auto expected = bench.run(options);
  const Array<double> weights = load(bench.out / "mode0.npy");
  shape.order() == 3 ? save_typed<std::uint16_t>(bench.input, counts, "<u2")
                     : save_typed<std::int64_t>(bench.input, counts, ">i8");
  const auto summary = bench.run(options);
  CHECK(relative_distance(load(bench.out / "mode0.npy"), weights) < 1e-12);
  CHECK(summary.at("explained_variance") == expected.at("explained_variance"));
  CHECK(summary.at("core_consistency") == expected.at("core_consistency"));
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("a file is fitted in less memory than it would take to load", "[cli]") {
  const Workbench bench;
  const bool as_integers = GENERATE(false, true);
  const Array<double> pattern = counts_like({200, 64}, StorageOrder::column_major);
  Array<double> Y(Shape{200, 40'000});
  for (Index k = 0; k < Y.size(); ++k) Y.data()[k] = pattern.data()[k % pattern.size()];
  as_integers ? save_typed<std::uint8_t>(bench.input, Y, "|u1") : save(bench.input, Y);
  const auto limit_memory = [] {
    const rlimit limit{48'000'000, 48'000'000};
    setrlimit(RLIMIT_DATA, &limit);
  };
  const Outcome outcome = Process(bench.command("--rank 4 --threads 1"), limit_memory).wait();
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(bench.summary().at("relative_error").get<double>() < 0.05);
}
#endif

TEST_CASE("a run that is killed resumes from its checkpoint to the same result", "[cli]") {
  const Workbench bench(mixture({20, 15, 18}, 6, 0.3));
  const std::string options =
      "--model cp --rank 5 --constraint nonnegative --tolerance 0 --max-iterations 150 --no-report";
  const auto unbroken = bench.run(options);
  const std::string weights = contents_of(bench.out / "mode0.npy");

  const fs::path folder = bench.scratch / "saved";
  const fs::path file = folder / "fit-of-20x15x18-rank-5-seed-0.btd";
  const std::string saving = options + " --checkpoint " + folder.string();
  for (int kill = 0; kill < 4; ++kill) {
    const std::string earlier = contents_of(file);
    const Process process(bench.command(saving + " --checkpoint-seconds 0"));
    for (int wait = 0; wait < 3000 && contents_of(file) == earlier; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    process.send(SIGKILL);
  }
  REQUIRE(fs::exists(file));
  CHECK(bench.run(saving).at("iterations") == unbroken.at("iterations"));
  CHECK(contents_of(bench.out / "mode0.npy") == weights);

  check_failure(bench.attempt(saving + " --no-momentum"), 2, "other settings");
  const std::string whole = contents_of(file);
  write_file(file, whole.substr(0, whole.size() - 9));
  check_failure(bench.attempt(saving), 2, "damaged or cut short");
  check_failure(bench.attempt(options + " --checkpoint " + bench.input.string()), 2,
                "cannot write checkpoints");
}

TEST_CASE("an earlier run's results are a start", "[cli]") {
  const Workbench earlier;
  const std::string model =
      std::string("--constraint nonnegative --model ") + GENERATE("tucker1", "cp", "tucker");
  const auto first = earlier.run(model + " --rank 2");
  CHECK(first.at("format_version") == 1);
  const auto second =
      Workbench().run(model + " --max-iterations 0 --start-from " + earlier.out.string());
  CHECK(second.at("rank") == first.at("rank"));
  CHECK(std::abs(second.at("relative_error").get<double>() -
                 first.at("relative_error").get<double>()) < 1e-12);
}

TEST_CASE("a summary with an impossible number is refused", "[cli]") {
  const Workbench earlier;
  auto summary = earlier.run("--rank 2");
  summary[GENERATE("rank", "format_version")] = 1e300;
  write_file(earlier.out / "summary.json", summary.dump());
  check_failure(Workbench().attempt("--project " + earlier.out.string()), 2, "1e+300");
}

TEST_CASE("a factor beyond the limit is refused before it takes any memory", "[cli]") {
  Workbench bench;
  write_file(bench.input = bench.scratch / "wide.tns", "1 1 1\n9000000 2 1\n");
  check_failure(bench.attempt("--model cp --rank 4096"), 2, "the limit for a factor");
}

}  // namespace
}  // namespace btd::test
