// The talk's comparison: projecting on simplices against the rescaling trick, by the distance to
// stationarity at each iteration. Writes the plot to rescaling.svg.
#include <algorithm>
#include <btd/btd.hpp>
#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

namespace {

constexpr int iterations = 1000;

struct Curve {
  const char* name;
  const char* colour;
  std::vector<double> distances;
};

void plot(std::ostream& svg, const std::vector<Curve>& curves) {
  constexpr int decades = 6;
  const auto x = [](double iteration) { return 70 + 540 * iteration / iterations; };
  const auto y = [](double value) {
    return 20 + 300 * std::clamp(-std::log10(value) / decades, 0.0, 1.0);
  };
  const auto label = [&](double left, double top, const char* attributes) -> std::ostream& {
    return svg << "<text x='" << left << "' y='" << top << "' " << attributes << '>';
  };
  svg << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 640 370' font-family='sans-serif' "
         "font-size='13'>\n<rect width='640' height='370' fill='white'/>\n";
  for (int decade = 0; decade <= decades; decade += 2) {
    const double level = y(std::pow(10, -decade));
    svg << "<path d='M70 " << level << "h540' stroke='#ddd'/>";
    label(62, level + 4, "text-anchor='end'")
        << (decade > 0 ? "1e-" : "1e") << decade << "</text>\n";
  }
  for (int k = 0; k <= iterations; k += iterations / 5)
    label(x(k), 338, "text-anchor='middle'") << k << "</text>\n";
  label(340, 360, "text-anchor='middle'") << "iteration</text>\n";
  label(-170, 16, "text-anchor='middle' transform='rotate(-90)'")
      << "distance to stationarity</text>\n";
  double top = 20;
  for (const Curve& curve : curves) {
    svg << "<g fill='" << curve.colour << "'><polyline fill='none' stroke-width='2' stroke='"
        << curve.colour << "' points='";
    for (std::size_t k = 0; k < curve.distances.size(); ++k)
      svg << x(static_cast<double>(k)) << ',' << y(curve.distances[k]) << ' ';
    svg << "'/>";
    label(600, top += 20, "text-anchor='end'") << curve.name << "</text></g>\n";
  }
  svg << "</svg>\n";
}

}  // namespace

int main() {
  // Twenty mixtures of three sources, each with a density for seven features.
  btd::Tucker1<double, 3> truth({20, 7, 64}, 3);
  btd::Random random(1);
  for (const btd::FactorId id : truth.factor_ids()) {
    btd::for_each_entry(truth.factor(id), [&](double& x) { x = std::pow(random.uniform(), 2); });
  }
  btd::enforce(btd::scaled(btd::rows, 1), truth.matrix());
  btd::enforce(btd::scaled(btd::fibres(2), 1), truth.core());

  const auto distances = [&](const auto& update) {
    const btd::Options options{.tolerance = 0,
                               .max_iterations = iterations,
                               .start = btd::Start::random,
                               .stats = {btd::stat::normal_cone_distance()}};
    return btd::factorize<btd::Tucker1>(truth.full(), 3, update, options)
        .stats.column("normal_cone_distance");
  };
  const auto step = [](btd::FactorId id, const btd::AnyConstraint<double>& constraint) {
    return btd::Block{id, btd::GradientDescent{}, btd::Projection{constraint}};
  };
  const btd::BlockedUpdate projected{step(btd::mode(0), btd::simplex(btd::rows)),
                                     step(btd::core, btd::simplex(btd::fibres(2)))};
  const btd::BlockedUpdate rescaled{
      step(btd::mode(0), btd::nonnegative), step(btd::core, btd::nonnegative),
      btd::Rescale{btd::core, btd::scaled(btd::average_of_fibres(2), 1), btd::mode(0)}};
  const std::vector<Curve> curves{{"simplex projection", "#e58a1f", distances(projected)},
                                  {"rescaling", "#1f6fb5", distances(rescaled)}};

  std::ofstream file("rescaling.svg");
  plot(file, curves);
  for (const Curve& curve : curves) {
    std::cout << curve.name << ": from " << curve.distances.front() << " to "
              << curve.distances.back() << '\n';
  }
  return file.flush() && curves[1].distances.back() < 1e-3 * curves[1].distances.front() ? 0 : 1;
}
