#include "workbench.hpp"

#include <cmath>
#include <iterator>

#include "btd/core/random.hpp"
#include "btd/io/npy.hpp"
#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {
namespace {

/// Y[i, j] = sum over r of A[i, r] B[r, j], where j runs over the modes after the first.
Array<double> product(const Array<double>& A, const Array<double>& B) {
  const Index samples = A.shape()[0];
  const Index rank = A.shape()[1];
  Array<double> Y(B.shape().with(0, samples));
  for (Index j = 0; j < B.size() / rank; ++j) {
    for (Index r = 0; r < rank; ++r) {
      for (Index i = 0; i < samples; ++i) {
        Y.data()[i + samples * j] += A.data()[i + samples * r] * B.data()[r + rank * j];
      }
    }
  }
  return Y;
}

}  // namespace

Array<double> mixture(const Shape& shape, Index rank, double noise) {
  Random random(1);
  const auto add_uniform = [&](Array<double> x, double size) {
    for_each_entry(x.view(), [&](double& entry) { entry += size * random.uniform(); });
    return x;
  };
  const auto A = add_uniform(Array<double>(Shape{shape[0], rank}), 1);
  const auto B = add_uniform(Array<double>(shape.with(0, rank)), 1);
  return add_uniform(product(A, B), noise);
}

Array<double> load(const fs::path& path) {
  return std::visit([](const auto& loaded) { return Array<double>(loaded.view()); },
                    read_npy(path));
}

void save(const fs::path& path, const Array<double>& values) {
  std::ofstream file(path, std::ios::binary);
  write_npy(file, values.view());
}

double least_entry(const Array<double>& x) {
  return *std::min_element(x.data(), x.data() + x.size());
}

double worst_sum_error(const Array<double>& x, int mode) {
  double worst = 0;
  for_each_entry(x.view().slice(mode, 0), [&](const double& first) {
    double sum = 0;
    for (Index k = 0; k < x.shape()[mode]; ++k) sum += (&first)[k * x.view().strides()[mode]];
    worst = std::max(worst, std::abs(sum - 1));
  });
  return worst;
}

void check_failure(const Outcome& outcome, int status, const std::string& cause) {
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, Catch::Matchers::ContainsSubstring(cause));
  CHECK(outcome.err.find('\n') + 1 == outcome.err.size());
}

Workbench::Workbench(const Array<double>& data) { save(input, data); }

Arguments Workbench::command(const std::string& options) const {
  Arguments arguments{"factorize", input, "--out", out};
  std::istringstream words(options);
  arguments.insert(arguments.end(), std::istream_iterator<std::string>(words), {});
  return arguments;
}

Outcome Workbench::attempt(const std::string& options) const {
  return Process(command(options)).wait();
}

nlohmann::json Workbench::run(const std::string& options) const {
  const Outcome outcome = attempt(options);
  CAPTURE(options, outcome.err);
  REQUIRE(outcome.status == 0);
  return summary();
}

nlohmann::json Workbench::summary() const {
  return nlohmann::json::parse(contents_of(out / "summary.json"));
}

double Workbench::recomputed_error() const {
  const auto Y = load(input);
  Factors factors;
  for (int d = -1; d < Y.order(); ++d) {
    const FactorId id = d < 0 ? core : mode(d);
    if (const fs::path file = out / (id.name() + ".npy"); fs::exists(file))
      factors.push_back({id, load(file)});
  }
  const auto model = naive_full(factors);
  REQUIRE(model.shape() == Y.shape());
  return relative_distance(model, Y);
}

}  // namespace btd::test
