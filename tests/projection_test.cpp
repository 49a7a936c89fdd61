#include "btd/constraints/all.hpp"
#include "polyhedra.hpp"
#include "refusal.hpp"
#include "tensors.hpp"

namespace btd::test {
namespace {

constexpr std::size_t dimension = 4;
using Pieces = std::vector<Polyhedron>;

Point axis(std::size_t k, double length = 1) {
  Point x(dimension);
  x[k] = length;
  return x;
}

Point signs_of(unsigned bits) {
  Point x(dimension);
  for (std::size_t k = 0; k < dimension; ++k) x[k] = ((bits >> k) & 1U) != 0 ? 1 : -1;
  return x;
}

std::vector<Plane> box(double lower, double upper) {
  std::vector<Plane> planes;
  for (std::size_t k = 0; k < dimension; ++k) {
    planes.push_back({axis(k, -1), -lower});
    if (std::isfinite(upper)) planes.push_back({axis(k), upper});
  }
  return planes;
}

/// Rising up to `peak`, and falling after it.
Polyhedron peaked_at(std::size_t peak, std::vector<Plane> planes = {}) {
  for (std::size_t k = 0; k + 1 < dimension; ++k) {
    const double sign = k < peak ? 1 : -1;
    planes.push_back({plus(axis(k, sign), -sign, axis(k + 1))});
  }
  return {planes};
}

/// `piece(k)` for each k below `count`.
template <std::invocable<unsigned> Piece>
Pieces union_of(unsigned count, Piece piece) {
  Pieces pieces;
  for (unsigned k = 0; k < count; ++k) pieces.push_back(piece(k));
  return pieces;
}

Pieces l1_faces(double radius, bool with_inside) {
  return union_of(16, [&](unsigned bits) {
    Polyhedron orthant;
    for (std::size_t k = 0; k < dimension; ++k)
      orthant.inequalities.push_back({axis(k, -signs_of(bits)[k])});
    (with_inside ? orthant.inequalities : orthant.equalities).push_back({signs_of(bits), radius});
    return orthant;
  });
}

Pieces two_zeros(const std::vector<Plane>& bounds) {
  return union_of(12, [&](unsigned k) {
    return Polyhedron{bounds, {{axis(k / 3)}, {axis((k / 3 + 1 + k % 3) % 4)}}};
  });
}

Point projected(const AnyConstraint<double>& constraint, Point x) {
  const TensorRef<double> entries(x.data(), {std::ssize(x), 1});
  enforce(constraint, entries);
  return x;
}

bool holds(const AnyConstraint<double>& constraint, const Point& x) {
  return check(constraint, TensorRef<const double>(x.data(), {std::ssize(x), 1}));
}

/// Some have ties and zeros, and they range from inside the unit sets to far outside.
std::vector<Point> trial_points() {
  Random random(1);
  std::vector<Point> points{Point(dimension), Point(dimension, 1), Point(dimension, -1)};
  for (int trial = 0; trial < 40; ++trial) {
    for (double& entry : points.emplace_back(dimension)) {
      entry = trial % 4 == 0 ? std::round(random.normal())
                             : random.normal() * std::pow(3, trial % 4 - 2);
    }
  }
  return points;
}

const Eigen::Matrix<double, 3, 4> repeated_rows{{1, 2, 0, -1}, {1, 1, 1, 1}, {2, 4, 0, -2}};

}  // namespace

TEST_CASE("Each projection is feasible, idempotent, and as near as brute force finds",
          "[constraints]") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<Plane> positive = box(0, infinity);
  const std::vector<Plane> equations{{{1, 2, 0, -1}, 0.5}, {{1, 1, 1, 1}, 1}};
  const auto linear = linear_equality(columns, repeated_rows, Eigen::Vector3d(0.5, 1, 1));
  const std::vector<std::pair<AnyConstraint<double>, Pieces>> cases{
      {interval(-0.5, 1), {{box(-0.5, 1)}}},
      {linf_ball(columns, 2), {{box(-2, 2)}}},
      {binary, union_of(16,
                        [](unsigned bits) {
                          Polyhedron corner;
                          for (unsigned k = 0; k < dimension; ++k)
                            corner.equalities.push_back({axis(k), ((bits >> k) & 1U) * 1.0});
                          return corner;
                        })},
      {simplex(columns), {{positive, {equations[1]}}}},
      {l1_ball(columns, 1.5), l1_faces(1.5, true)},
      {l1_sphere(columns, 1.5), l1_faces(1.5, false)},
      {linf_sphere(columns, 2),
       union_of(
           8, [](unsigned k) { return Polyhedron{box(-2, 2), {{axis(k / 2), k % 2 * 4 - 2.0}}}; })},
      {linear, {{{}, equations}}},
      {increasing(columns), {peaked_at(3)}},
      {decreasing(columns), {peaked_at(0)}},
      {unimodal(columns), union_of(4, [](unsigned peak) { return peaked_at(peak); })},
      {k_sparse(columns, 2), two_zeros({})},
      {compose(nonnegative, k_sparse(columns, 2)), two_zeros(positive)},
      {compose(nonnegative, linear), {{positive, equations}}},
      {compose(nonnegative, increasing(columns)), {peaked_at(3, positive)}},
      {compose(simplex(columns), interval(0.1, 0.4)), {{box(0.1, 0.4), {equations[1]}}}},
      {compose(decreasing(columns), simplex(columns), interval(0, 0.5)),
       {{peaked_at(0, box(0, 0.5)).inequalities, {equations[1]}}}},
  };
  for (const auto& [constraint, pieces] : cases) {
    for (const Point& y : trial_points()) {
      INFO(constraint.name());
      CAPTURE(y);
      const Point x = projected(constraint, y);
      const double least = distance_to(pieces, y);
      CHECK(holds(constraint, x));
      CHECK(distance_to(pieces, x) <= 1e-9);
      CHECK(distance(projected(constraint, x), x) <= 1e-9);
      CHECK(distance(x, y) == Approx(least).epsilon(0).margin(1e-9));
      CHECK(holds(constraint, y) == (least < 1e-12));
    }
  }
}

TEST_CASE("An L2 ball or sphere, and a scaled norm, move a point along its ray", "[constraints]") {
  const auto norm_of = [](const Point& x, double p) {
    double sum = 0;
    for (const double entry : x)
      sum = std::isinf(p) ? std::max(sum, std::abs(entry)) : sum + std::pow(std::abs(entry), p);
    return std::isinf(p) ? sum : std::pow(sum, 1 / p);
  };
  for (const Point& y : trial_points()) {
    CAPTURE(y);
    const auto check_on_ray = [&](const AnyConstraint<double>& constraint, double p, double size) {
      const Point x = projected(constraint, y);
      CHECK(holds(constraint, x));
      CHECK(norm_of(x, p) == Approx(size).epsilon(1e-14));
      CHECK(distance(plus(Point(dimension), norm_of(y, p), x), plus(Point(dimension), size, y)) <=
            1e-13);
      CHECK(holds(constraint, y) == (distance(x, y) < 1e-12));
    };
    check_on_ray(l2_ball(columns, 1.5), 2, std::min(1.5, norm_of(y, 2)));
    check_on_ray(l2_sphere(columns, 1.5), 2, 1.5);
    for (const double p : {0.5, 1.0, 3.0, std::numeric_limits<double>::infinity()})
      check_on_ray(scaled(columns, p, 2), p, 2);
  }
}

TEST_CASE("The L1 sphere spreads what a point lacks", "[constraints]") {
  CHECK(projected(l1_sphere(columns), {0.5, 0}) == Point{0.75, 0.25});
}

TEST_CASE("Rules without a size of their own commute with extreme scales", "[constraints]") {
  const Point y{0.3, -1, 2, 0.5};
  for (const double scale : {1e-160, 1e160}) {
    const Point far = plus(Point(dimension), scale, y);
    for (const AnyConstraint<double>& cone : std::vector<AnyConstraint<double>>{
             unimodal(columns), increasing(columns), k_sparse(columns, 2),
             compose(nonnegative, decreasing(columns))}) {
      INFO(cone.name());
      CHECK(distance(plus(Point(dimension), 1 / scale, projected(cone, far)), projected(cone, y)) <=
            1e-14);
    }
    CHECK(distance(projected(l2_sphere(columns), far), projected(l2_sphere(columns), y)) <= 1e-14);
    CHECK(distance(projected(orthonormal(columns), far), projected(l2_sphere(columns), y)) <=
          1e-14);
  }
}

TEST_CASE("Orthonormal columns are the polar factor", "[constraints]") {
  Random random(1);
  const auto [height, width] = GENERATE(table<Index, Index>({{1, 1}, {3, 3}, {40, 5}}));
  const double spread = GENERATE(1.0, 1e-3, 0.0);  // Of each singular value over the one before.
  const auto draw = [&](Index size, Index count) {
    Eigen::MatrixXd x = Eigen::MatrixXd::NullaryExpr(size, count, [&] { return random.normal(); });
    enforce(orthonormal(columns), x);
    CHECK((x.transpose().lazyProduct(x) - Eigen::MatrixXd::Identity(count, count)).norm() <= 1e-13);
    return x;
  };
  const Eigen::MatrixXd U = draw(height, width);
  const Eigen::MatrixXd V = draw(width, width);
  Eigen::MatrixXd US = U;
  double nuclear_norm = 0;
  for (Index c = 0; c < width; ++c) {
    US.col(c) *= 2 * std::pow(spread, c);
    nuclear_norm += 2 * std::pow(spread, c);
  }
  const Eigen::MatrixXd Y = US.lazyProduct(V.transpose());
  Eigen::MatrixXd X = Y;
  CAPTURE(height, width, spread);
  CHECK_FALSE(check(orthonormal(columns), X));
  enforce(orthonormal(columns), X);
  CHECK(check(orthonormal(columns), X));
  // No orthonormal X has a larger <X, Y> than the sum of Y's singular values.
  CHECK(X.cwiseProduct(Y).sum() == Approx(nuclear_norm).epsilon(1e-8));
}

TEMPLATE_TEST_CASE("Every rule holds on every grouping of a strided tensor", "[constraints]", float,
                   double) {
  using S = TestType;
  Random random(1);
  const Grouping grouping =
      GENERATE(values<Grouping>({whole, rows, columns, fibres(2), slices(1), fibres(0, 2)}));
  const Array<double> y = uniform_tensor({3, 5, 6}, random, -2, 2);
  const auto halved = [](std::span<S> x) { x[0] = x.back() / 2; };
  const auto is_halved = [](std::span<const S> x) { return x[0] == x.back() / 2; };
  for (const AnyConstraint<S>& constraint : std::vector<AnyConstraint<S>>{
           l1_ball(grouping), l1_sphere(grouping), l2_ball(grouping), l2_sphere(grouping),
           linf_sphere(grouping), scaled(grouping, 3), unimodal(grouping), increasing(grouping),
           k_sparse(grouping, 2), compose(k_sparse(grouping, 2), simplex(grouping)),
           compose(unimodal(grouping), simplex(grouping)), custom(grouping, halved, is_halved),
           entrywise([](double x) { return std::round(x); },
                     [](double x) { return x == std::round(x); })}) {
    INFO(constraint.name());
    std::vector<Array<double>> results;
    for (const StorageOrder storage : storage_orders) {
      Array<S> x = stored_as<S>(y, storage);
      const TensorRef<S> part = x.view().slice(1, 1, 4);
      CHECK_FALSE(check(constraint, part));
      enforce(constraint, part);
      CHECK(check(constraint, part));
      CHECK(x(2, 0, 3) == static_cast<S>(y(2, 0, 3)));
      results.push_back(stored_as<double>(x));
    }
    CHECK(distance(results[0], results[1]) <= 1e-4);
  }
}

TEST_CASE("A long group comes onto a sparse simplex in either order", "[constraints]") {
  const Point uniform(200, 1.0 / 200);
  for (const Point& x : {projected(compose(simplex(columns), k_sparse(columns, 2)), uniform),
                         projected(compose(k_sparse(columns, 2), simplex(columns)), uniform)}) {
    CHECK(x[0] + x[1] == Approx(1));
    CHECK(std::ranges::count(x, 0.0) == 198);
  }
  check_refusal([] { projected(nonnegative, {1, std::nan("")}); }, {"NaN"});
}

TEST_CASE("A scaled norm can hold for the average over fibres", "[constraints]") {
  Array<double> x =
      tabulate({1, 2, 2}, [](const Shape& at) { return (at[2] == 0 ? 3 : 4) * (2 * at[1] + 1); });
  enforce(scaled(average_of_fibres(2), 2), x);  // The fibres' norms are 5 and 15.
  CHECK(x(0, 0, 0) == Approx(0.3));
  CHECK(x(0, 1, 1) == Approx(1.2));
}

TEST_CASE("Rules that make no sense are refused", "[constraints]") {
  Array<double> x({4, 5});
  check_refusal([&] { linear_equality(columns, repeated_rows, Eigen::Vector3d(0.5, 1, 2)); },
                {"row 2 contradicts"});
  check_refusal([&] { linear_equality(columns, repeated_rows, Eigen::Vector2d(0.5, 1)); },
                {"3 x 4", "2 x 1"});
  check_refusal([&] { enforce(linear_equality(rows, repeated_rows, Eigen::Vector3d(0, 1, 0)), x); },
                {"4 columns", "5 entries"});
  check_refusal([&] { enforce(orthonormal(columns), x); }, {"at most 4"});
  check_refusal([&] { enforce(orthonormal(whole), x); }, {"slices along one mode"});
  check_refusal([&] { enforce(unimodal(average_of_fibres(1)), x); }, {"averaged"});
  check_refusal([&] { enforce(compose(simplex(rows), interval(0, 0.1)), x); },
                {"together", "interval(0, 0.1)"});
  check_refusal([&] { enforce(compose(nonnegative, interval(-2, -1)), x); }, {"together"});
  check_refusal([&] { k_sparse(rows, 0); }, {"at least 1"});
  check_refusal([&] { scaled(rows, 0); }, {"p is 0"});
  check_refusal([&] { l2_ball(rows, -1); }, {"radius is -1"});
}

}  // namespace btd::test
