#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "btd/io/npy.hpp"
#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

TEST_CASE("factorize writes the files and the summary that scripts rely on", "[cli]") {
  const Workbench bench;
  const auto summary = bench.run("--model tucker1 --rank 3 --objective l2 --seed 010 --threads 1");
  CHECK(load(bench.out / "mode0.npy").shape() == Shape{6, 3});
  CHECK(load(bench.out / "core.npy").shape() == Shape{3, 5, 8});
  CHECK(snapshot(bench.out).size() == 6);

  CHECK(summary.at("rank") == 3);
  CHECK(summary.at("stop_reason") == "converged");
  CHECK(summary.at("relative_error").get<double>() == Approx(bench.recomputed_error()));
  CHECK(summary.at("relative_error") < 0.01);
  CHECK(summary.at("solve_seconds").is_number_float());
  CHECK(summary.at("settings").at("seed") == 10);
  CHECK(summary.at("settings").at("threads") == 1);

  const std::string stats = contents_of(bench.out / "stats.csv");
  CHECK_THAT(stats, StartsWith("iteration,stage,seconds,objective,relative_error\n0,"));
  CHECK(std::ranges::count(stats, '\n') == summary.at("iterations").get<int>() + 2);
}

TEST_CASE("factorize fits float32 in float32, in either storage order", "[cli]") {
  const Workbench bench;
  const double in_double = bench.run("--rank 2").at("relative_error");
  const Array<double> data = load(bench.input);
  Array<float> narrow(data.shape(), GENERATE(StorageOrder::row_major, StorageOrder::column_major));
  copy(data.view(), narrow.view());
  {
    std::ofstream file(bench.input, std::ios::binary);
    write_npy(file, narrow.view());
  }
  CHECK(bench.run("--rank 2").at("input").at("precision") == "float32");
  CHECK(std::holds_alternative<LoadedTensor<float>>(read_npy(bench.out / "core.npy")));
  CHECK(bench.recomputed_error() == Approx(in_double).epsilon(1e-3));
}

TEST_CASE("the same command gives the same bits, and each option changes them", "[cli]") {
  const Workbench bench;
  const auto core_after = [&](const std::string& options) {
    bench.run("--rank 3 --constraint nonnegative --no-report " + options);
    return contents_of(bench.out / "core.npy");
  };
  const auto [first, second] = GENERATE(table<std::string, std::string>({
      {"", "--seed 1"},
      {"", "--tolerance 0.5"},
      {"", "--step columns"},
      {"--step columns", "--step lipschitz"},
      {"--step diagonal", "--step spectral"},
      {"--step constant --step-size 0.01", "--step constant --step-size 0.001"},
      {"", "--momentum-delta 0.1"},
      {"--order grouped", "--order recursive"},
      {"--start random", "--start svd"},
      {"--constraint core=simplex", "--constraint core=simplex --rescale"},
      {"--step lipschitz", "--step lipschitz --no-momentum"},
  }));
  CAPTURE(first, second);
  const std::string reference = core_after(first);
  CHECK((core_after(first) == reference));
  CHECK((core_after(second) != reference));
}

TEST_CASE("each limit ends the fit and is named as the reason", "[cli]") {
  const Workbench bench;
  const auto reached = bench.run("--rank 3 --target-error 0.05");
  CHECK(reached.at("stop_reason") == "target_reached");
  CHECK(reached.at("warnings").empty());
  CHECK(bench.recomputed_error() <= 0.05);

  const auto limited = bench.run("--rank 3 --max-iterations 2");
  CHECK(limited.at("stop_reason") == "iteration_limit");
  CHECK(limited.at("iterations") == 2);
  CHECK(bench.run("--rank 3 --max-seconds 0").at("stop_reason") == "time_limit");
}

TEST_CASE("a target that is out of reach is a warning, not a failure", "[cli]") {
  const Workbench bench;
  const Outcome outcome = bench.attempt("--rank 1 --target-error 1e-9");
  const auto says_so = ContainsSubstring("target error of 1e-9 was not reached");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, says_so);
  CHECK_THAT(bench.summary().at("warnings").dump(), says_so);
  CHECK_THAT(contents_of(bench.out / "report.html"), says_so);
}

TEST_CASE("the option --stat adds columns, one for each factor where it measures a factor",
          "[cli]") {
  const Workbench bench;
  bench.run("--rank 2 --stat gradient_norm --stat factor_norm --stat gradient_norm");
  CHECK_THAT(contents_of(bench.out / "stats.csv"),
             ContainsSubstring("error,gradient_norm,factor_norm_core,factor_norm_mode0\n"));
}

TEST_CASE("the input may follow an option that can be repeated", "[cli]") {
  const Workbench bench;
  Process process(
      {"factorize", "--rank", "2", "--out", bench.out, "--constraint", "nonnegative", bench.input});
  CHECK(process.wait().status == 0);
}

TEST_CASE("the progress line shows on a terminal and nowhere else", "[cli]") {
  const Workbench bench;
  CHECK(bench.attempt("--rank 2").err.empty());

  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0));
  const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY);
  Process process(bench.command("--rank 2"), [&] { dup2(terminal, STDERR_FILENO); });
  REQUIRE(process.wait().status == 0);

  pollfd pending{screen, POLLIN, 0};
  REQUIRE(poll(&pending, 1, 30'000) == 1);
  std::array<char, 4096> shown{};
  CHECK(read(screen, shown.data(), shown.size() - 1) > 0);
  CHECK_THAT(shown.data(), ContainsSubstring("iteration 0, relative error"));
  close(terminal);
  close(screen);
}

TEST_CASE("the help lists the rules, and the version is the summary's", "[cli]") {
  const Outcome help = Process({"factorize", "--help"}).wait();
  CHECK(help.status == 0);
  CHECK_THAT(help.out, ContainsSubstring("interval(LOW,HIGH)") && ContainsSubstring("fibres:"));

  const std::string version = Workbench().run("--rank 1").at("version");
  CHECK(Process({"--version"}).wait().out == "btd " + version + "\n");
}

}  // namespace
}  // namespace btd::test
