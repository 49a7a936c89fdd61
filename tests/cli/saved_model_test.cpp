#include "btd/io/saved_model.hpp"

#include "btd/models/cp.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "catch.hpp"
#include "refusal.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

TEST_CASE("a model comes back from its file, and from the command's folder", "[saved]") {
  const Workbench bench;
  const double error = bench.run("--model tucker --rank 2,3,2").at("relative_error");
  const auto model = load_model<Tucker<double>>(bench.out);
  CHECK(std::abs(relative_distance(model.full(), load(bench.input)) - error) < 1e-12);

  const fs::path file = bench.scratch / "model.btd";
  save_model(file, model);
  CHECK(distance(load_model<Tucker<double>>(file).core(), model.core()) == 0);
  CHECK(load_factors(file).size() == 4);
  CHECK_FALSE(fs::exists(bench.scratch / "model.btd.partial"));
  check_refusal([&] { load_model<CP<double>>(file); }, {"model.btd"});
}

TEST_CASE("files of format version 1 still load", "[saved]") {
  const fs::path folder = fs::path(BTD_FIXTURES) / "fit-format-1";
  const auto from_folder = load_model<Tucker1<double>>(folder / "results");
  CHECK(relative_distance(from_folder.full(), load(folder / "input.npy")) < 0.02);
  const fs::path checkpoint = folder / "checkpoint" / "fit-of-4x3x5-rank-2-seed-0.btd";
  CHECK(relative_distance(load_model<Tucker1<double>>(checkpoint).full(), from_folder.full()) <
        1e-12);

  const Workbench bench;
  write_file(bench.input, contents_of(folder / "input.npy"));
  fs::copy(folder / "checkpoint", bench.scratch / "saved");
  bench.run("--rank 2 --constraint nonnegative --checkpoint " + (bench.scratch / "saved").string());
  // The seconds of the saved iterations show that they were not made again.
  CHECK(contents_of(bench.out / "stats.csv")
            .starts_with(contents_of(folder / "results" / "stats.csv")));
}

TEST_CASE("a damaged, foreign or newer saved file is refused by name", "[saved]") {
  const Scratch scratch;
  const fs::path file = scratch / "model.btd";
  save_model(file, CP<float>({3, 4}, 2));
  std::string bytes = contents_of(file);
  const auto [offset, cause] = GENERATE(table<std::size_t, std::string>(
      {{1, "not a model"}, {8, "format version 2"}, {40, "checksum"}}));
  ++bytes.at(offset);
  write_file(file, bytes);
  check_refusal([&] { load_factors(file); }, {"model.btd", cause});

  write_file(scratch / "summary.json", "{\n \"format_version\": 7}");
  check_refusal([&] { load_factors(scratch / ""); }, {"summary.json", "format version 7"});
}

}  // namespace
}  // namespace btd::test
