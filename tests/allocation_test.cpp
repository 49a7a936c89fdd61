#include <atomic>
#include <cerrno>
#include <cstddef>

#include "catch.hpp"
#include "problems.hpp"

namespace {

std::atomic<std::size_t> allocations;
std::atomic<std::size_t> bytes_allocated;

void* counted(void* memory, std::size_t size) {
  ++allocations;
  bytes_allocated += size;
  return memory;
}

}  // namespace

// Replacing malloc sees Eigen's and OpenMP's allocations as well as those of operator new.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's own names.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t nmemb, std::size_t size);
void* __libc_realloc(void* ptr, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

void* malloc(std::size_t size) noexcept { return counted(__libc_malloc(size), size); }
void* calloc(std::size_t nmemb, std::size_t size) noexcept {
  return counted(__libc_calloc(nmemb, size), nmemb * size);
}
void* realloc(void* ptr, std::size_t size) noexcept {
  return counted(__libc_realloc(ptr, size), size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return counted(__libc_memalign(alignment, size), size);
}
int posix_memalign(void** memptr, std::size_t alignment, std::size_t size) noexcept {
  *memptr = aligned_alloc(alignment, size);
  return *memptr != nullptr ? 0 : ENOMEM;
}
}

namespace btd::test {

TEST_CASE("The counter sees the library's allocations", "[allocation]") {
  detail::Buffer<double> buffer;
  const std::size_t before = bytes_allocated;
  const double* const memory = buffer.reserve(1000);
  const std::size_t seen = bytes_allocated - before;
  CHECK(memory != nullptr);
  CHECK(seen >= 1000 * sizeof(double));
}

TEST_CASE("Once its buffers are sized, the iteration loop does not allocate", "[allocation]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(from_range(feasible_sets));
  const auto [shape, threads] = GENERATE(table<Shape, int>({{{60, 5, 4}, 1}, {{21, 37, 53}, 2}}));
  Problem problem = Problem::noisy(model, shape, 4, set);
  problem.storage = GENERATE(from_range(storage_orders));
  for (const StepRule step : step_rules) {
    CAPTURE(problem, threads, step);
    // Each stage sizes its buffers in its first iteration.
    std::size_t in_loop = 0;
    std::size_t seen = 0;
    int stage = -1;
    const auto count = [&](const Progress& progress) {
      const std::size_t added = allocations - std::exchange(seen, allocations);
      if (std::exchange(stage, progress.stage) == progress.stage && progress.iteration > 1)
        in_loop += added;
      return true;
    };
    const Options options{.tolerance = 1e-7,
                          .max_iterations = 40,
                          .step = step,
                          .threads = threads,
                          .callback = count};
    problem.solve(options);  // A thread keeps each kernel's scratch memory from its first use on.
    in_loop = 0;
    REQUIRE(problem.solve(options).summary.iterations >= 10);
    CHECK(in_loop == 0);
  }
}

TEMPLATE_TEST_CASE("A fit does not copy the data", "[allocation]", float, double) {
  const ModelKind model = GENERATE(from_range(models()));
  const StorageOrder storage = GENERATE(from_range(storage_orders));
  // Data of an extreme magnitude is scaled as it is read.
  const double scale = GENERATE(1.0, 1e-30);
  Array<TestType> Y({400, 100, 120}, storage);
  Random random(1);
  for_each_entry(Y.view(),
                 [&](TestType& y) { y = static_cast<TestType>(scale * random.uniform()); });
  const Ranks ranks = model.rank_per_mode ? Ranks{3, 3, 3} : Ranks(3);

  const std::size_t before = bytes_allocated;
  fit<TestType>(model, Y.view(), ranks, Constraints<TestType>().add(nonnegative),
                {.max_iterations = 3, .threads = 2});
  const std::size_t used = bytes_allocated - before;
  CAPTURE(model, storage, scale);
  CHECK(used <= Y.size() * sizeof(TestType) / 4);
}

}  // namespace btd::test
