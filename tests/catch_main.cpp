#define CATCH_CONFIG_RUNNER
#include "catch.hpp"

#include <cstdlib>
#include <iostream>
#include <string_view>

// Catch2 2.13 cannot skip a test, so ctest starts each [data] test with --needs-data, and reports
// the exit status BTD_SKIP_STATUS as a skip.
// NOLINTNEXTLINE(bugprone-exception-escape): the test then fails, as it should.
int main(int argc, char** argv) {
  if (std::string_view(argv[argc - 1]) == "--needs-data") {
    const char* folder = std::getenv("BTD_DATA_DIR");
    if (folder == nullptr || *folder == '\0') {
      std::cout << "Skipped: BTD_DATA_DIR is not set.\n";
      return BTD_SKIP_STATUS;
    }
    --argc;
  }
  return Catch::Session().run(argc, argv);
}
