#ifdef BTD_BROWSER

#include <sndfile.h>
#include <unistd.h>

#include "catch.hpp"
#include "duo.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

/// What the browser's console shows for a page. The page's security policy makes an error of any
/// attempt to load something from elsewhere.
std::string console_of(const fs::path& page) {
  const Scratch profile;
  Arguments arguments{"--headless",
                      "--disable-gpu",
                      "--no-first-run",
                      "--disable-background-networking",
                      "--disable-component-update",
                      "--disable-sync",
                      "--disable-quic",
                      "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--enable-logging=stderr",
                      "--user-data-dir=" + (profile / "data").string(),
                      "--dump-dom",
                      "file://" + page.string()};
  if (geteuid() == 0)
    arguments.emplace_back("--no-sandbox");  // It does not start as root otherwise.
  const Outcome outcome = Process(arguments, [] {}, BTD_BROWSER).wait();
  REQUIRE(outcome.status == 0);
  CHECK(outcome.out.contains("<svg"));
  CHECK(outcome.out.contains("default-src 'none'"));
  std::string console;
  std::istringstream log(outcome.err);
  for (std::string line; std::getline(log, line);) {
    if (line.contains(":CONSOLE")) console += line + '\n';
  }
  return console;
}

fs::path record_duo(const fs::path& path) {
  constexpr int rate = 8000;
  const Matrix<float> samples = blown_melody().play(rate) + plucked_bass().play(rate);
  SF_INFO info{0, rate, 1, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 0, 0};
  SNDFILE* const file = sf_open(path.c_str(), SFM_WRITE, &info);
  sf_writef_float(file, samples.data(), samples.rows());
  sf_close(file);
  return path;
}

TEST_CASE("each report loads in a browser, with no error and nothing from elsewhere", "[browser]") {
  const Workbench bench;
  const fs::path fixtures = BTD_FIXTURES;
  std::vector<Arguments> commands{
      {"factorize", bench.input, "--restarts", "2"},
      {"factorize", bench.input, "--model", "tucker"},
      {"demix", fixtures / "grains.csv", "--replicates", "3"},
      {"spatial", fixtures / "counts" / "csr.h5ad", "--rank", "2"},
      {"separate", record_duo(bench.scratch / "duo.wav"), "--instruments", "2"}};
  for (Arguments& command : commands) {
    CAPTURE(command);
    command.insert(command.end(), {"--out", bench.out});
    REQUIRE(Process(command).wait().status == 0);
    CHECK(console_of(bench.out / "report.html").empty());
  }

  // The same check on a page that does have faults.
  write_file(bench.out / "faulty.html", contents_of(bench.out / "report.html") +
                                            "<img src='absent.png'><svg><path d='M NaN'/></svg>");
  const std::string console = console_of(bench.out / "faulty.html");
  CHECK_THAT(console, Catch::Matchers::ContainsSubstring("absent.png"));
  CHECK_THAT(console, Catch::Matchers::ContainsSubstring("<path>"));
}

}  // namespace
}  // namespace btd::test

#endif
