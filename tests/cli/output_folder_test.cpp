#include <sys/resource.h>

#include <csignal>

#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

/// Options under which the solver goes on for far longer than a test waits.
const std::string endless =
    "--rank 30 --constraint nonnegative --tolerance 0 --max-iterations 10000000 --threads 1 "
    "--step lipschitz --no-momentum";

void wait_until_solving(const Workbench& bench) { Process::await(bench.out / ".btd-partial"); }

TEST_CASE("a second run replaces all of the first and spares other files", "[cli]") {
  const Workbench bench;
  bench.run("--rank 3");
  write_file(bench.out / "notes.txt", "mine");
  bench.run("--rank 2 --no-report");

  CHECK(load(bench.out / "mode0.npy").shape() == Shape{6, 2});
  CHECK(load(bench.out / "core.npy").shape() == Shape{2, 5, 8});
  CHECK_FALSE(fs::exists(bench.out / "report.html"));
  CHECK(contents_of(bench.out / "notes.txt") == "mine");
  CHECK(snapshot(bench.out).size() == 6);
}

TEST_CASE("a file that btd did not write is never replaced", "[cli]") {
  const std::string name = GENERATE("summary.json", "report.html", "mode1.npy");
  const Workbench bench;
  fs::create_directory(bench.out);
  write_file(bench.out / name, "{}");
  const auto before = snapshot(bench.out);
  check_failure(bench.attempt("--rank 2"), 2, name);
  CHECK(snapshot(bench.out) == before);
}

TEST_CASE("the input is never replaced, even if an earlier run wrote it", "[cli]") {
  Workbench bench;
  bench.run("--rank 3");
  const auto before = snapshot(bench.out);
  bench.input = bench.out / "core.npy";
  check_failure(bench.attempt("--rank 2"), 2, "would replace the input");
  CHECK(snapshot(bench.out) == before);
}

TEST_CASE("an edited summary deletes nothing outside the folder", "[cli]") {
  const Workbench bench;
  auto summary = bench.run("--rank 2");
  write_file(bench.scratch / "outside.txt", "mine");
  summary["files"].push_back("../outside.txt");
  write_file(bench.out / "summary.json", summary.dump());
  bench.run("--rank 2");
  CHECK(contents_of(bench.scratch / "outside.txt") == "mine");
}

TEST_CASE("a folder that cannot be written is found before the solve", "[cli]") {
  Workbench bench(mixture({100, 200}, 40));
  bench.out = bench.input / "below-a-file";
  check_failure(bench.attempt(endless), 2, "below-a-file");
}

TEST_CASE("a refused run leaves no new folder behind", "[cli]") {
  Workbench bench;
  bench.out = bench.scratch / "new" / "deeper" / "";
  check_failure(bench.attempt("--rank 2 --constraint mode2=nonnegative"), 2, "mode2");
  CHECK_FALSE(fs::exists(bench.scratch / "new"));
}

TEST_CASE("running out of room keeps the earlier results whole", "[cli]") {
  const Workbench bench;
  bench.run("--rank 3");
  const auto before = snapshot(bench.out);
  Process process(bench.command("--rank 2 --max-iterations 3"), [] {
    const rlimit too_small_for_the_report{3000, 3000};
    setrlimit(RLIMIT_FSIZE, &too_small_for_the_report);
  });
  check_failure(process.wait(), 1, "report.html: File too large");
  CHECK(snapshot(bench.out) == before);
}

TEST_CASE("Ctrl-C saves the fit so far and says so", "[cli]") {
  const Workbench bench(mixture({100, 200}, 40));
  Process process(bench.command(endless));
  wait_until_solving(bench);
  process.send(GENERATE(SIGINT, SIGTERM));
  check_failure(process.wait(), 1, "saved the best fit so far");
  CHECK(bench.summary().at("stop_reason") == "cancelled");
  CHECK(bench.summary().at("relative_error").get<double>() == Approx(bench.recomputed_error()));
  CHECK(least_entry(load(bench.out / "core.npy")) >= 0);
}

TEST_CASE("one run at a time holds a folder, and a killed one does not block it", "[cli]") {
  const Workbench bench(mixture({100, 200}, 40));
  Process first(bench.command(endless));
  wait_until_solving(bench);
  check_failure(bench.attempt("--rank 1"), 2, "another btd run");
  CHECK(fs::exists(bench.out / ".btd-partial"));

  first.send(SIGKILL);
  first.wait();
  const auto summary = bench.run("--rank 1");
  CHECK(summary.at("files").size() == snapshot(bench.out).size());
}

}  // namespace
}  // namespace btd::test
