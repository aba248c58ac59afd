// Compares both modes with central differences. Sums are taken on the host, so no device needs float64.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "offhand/detail/type_rules.hpp"
#include "offhand/gradients.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/gradients/shadow.hpp"

namespace offhand::detail {
namespace {

class GradientCheck {
 public:
  GradientCheck(ArrayFunction function, std::span<const AnyArray> primals,
                const GradientCheckOptions& options, const Differentiation& call, std::mt19937_64& random)
      : function_(function),
        primals_(primals.begin(), primals.end()),
        options_(options),
        call_(call),
        random_(random) {
    for (const AnyArray& result : (*this)(ops::copies_of(primals))) {
      weights_.push_back(stored_like(result, scattered(Numbers(count_of(result), 1.0), result.dtype())));
      host_weights_.push_back(on_host(weights_.back()));
      precision_ = std::max(precision_, precision_of(result.dtype()));
      size_ += spread(host_weights_.back(), on_host(result));
    }
    if (weights_.empty()) throw TypeError("check_gradient: the function has no float or complex result");
    if (options.reverse) cotangents_ = vjp_arrays(*this, primals_, call).pullback(weights_);
  }

  /// The results that have derivatives.
  AnyArrays operator()(AnyArrays primals) const {
    AnyArrays results = function_(std::move(primals));
    std::erase_if(results,
                  [](const AnyArray& result) { return kind_of(result.dtype()) < kind_of(DType::float32); });
    return results;
  }

  void check(std::size_t which, const std::string& name) {
    const AnyArray& primal = primals_[which];
    const Numbers start = on_host(primal);
    const AnyArray tangent = stored_like(primal, scattered(scales_of(start), primal.dtype()));
    const Numbers direction = on_host(tangent);
    const double precision = std::max(precision_, precision_of(primal.dtype()));
    const Estimate expected = best_difference({which, start, direction}, precision);
    const Numbers cotangent = options_.reverse ? on_host(cotangents_[which]) : Numbers(direction.size());
    // The terms of the sum may cancel by chance, so their size counts too.
    const double scale = std::max(std::abs(expected.slope), spread(cotangent, direction));
    const double allowed = options_.rtol.value_or(std::sqrt(precision)) * scale + 4 * expected.error;
    const auto expect = [&](const char* mode, double slope) {
      if (std::abs(slope - expected.slope) <= allowed && std::isfinite(allowed)) return;
      throw Error(
          fmt::format("check_gradient: along a direction in {}, {} mode gives {:.9g}, but central "
                      "differences give {:.9g}, "
                      "to within {:.2g}",
                      name, mode, slope, expected.slope, allowed));
    };
    if (options_.reverse) expect("reverse", paired(cotangent, direction));
    if (options_.forward) expect("forward", forward_slope(which, tangent));
  }

 private:
  using Numbers = std::vector<std::complex<double>>;

  /// The line along which one primal moves.
  struct Line {
    std::size_t which;
    const Numbers& start;
    const Numbers& direction;
  };

  struct Estimate {
    double slope = std::numeric_limits<double>::quiet_NaN();
    double error = std::numeric_limits<double>::infinity();
  };

  static std::size_t count_of(const AnyArray& array) { return static_cast<std::size_t>(array.size()); }

  static double precision_of(DType dtype) {
    const DType real = real_type(dtype);
    return std::ldexp(1.0, real == DType::float64   ? -52
                           : real == DType::float32 ? -23
                           : real == DType::float16 ? -10
                                                    : -7);
  }

  template <class Part>
  static Numbers read_as(const AnyArray& array) {
    std::vector<std::complex<Part>> elements(count_of(array));
    constexpr DType dtype = dtype_of<std::complex<Part>>;
    read_elements(ops::converted(array, dtype, "check_gradient"), dtype, elements.data());
    return {elements.begin(), elements.end()};
  }

  static Numbers on_host(const AnyArray& array) {
    return real_type(array.dtype()) == DType::float64 ? read_as<double>(array) : read_as<float>(array);
  }

  template <class Part>
  static AnyArray store_as(const AnyArray& like, const Numbers& numbers) {
    const std::vector<std::complex<Part>> elements(numbers.begin(), numbers.end());
    return ops::converted(make_from_host(elements.data(), like.size(), like.shape(),
                                         dtype_of<std::complex<Part>>, like.device()),
                          like.dtype(), "check_gradient");
  }

  static AnyArray stored_like(const AnyArray& like, const Numbers& numbers) {
    return real_type(like.dtype()) == DType::float64 ? store_as<double>(like, numbers)
                                                     : store_as<float>(like, numbers);
  }

  /// The real part of the sum of products, with nothing conjugated.
  static double paired(const Numbers& left, const Numbers& right) {
    double sum = 0;
    for (std::size_t at = 0; at < left.size(); ++at) sum += (left[at] * right[at]).real();
    return sum;
  }

  /// The root of the sum of those products' squares.
  static double spread(const Numbers& left, const Numbers& right) {
    double root = 0;
    for (std::size_t at = 0; at < left.size(); ++at) root = std::hypot(root, std::abs(left[at] * right[at]));
    return root;
  }

  /// Each element moves by about its own size, and a zero by a part of the mean.
  static Numbers scales_of(Numbers numbers) {
    double mean = 0;
    for (const auto& each : numbers) mean += std::isfinite(std::abs(each)) ? std::abs(each) : 0;
    const double least = mean > 0 ? mean / static_cast<double>(8 * numbers.size()) : 1;
    for (auto& each : numbers) each = std::isfinite(std::abs(each)) ? std::abs(each) + least : 0;
    return numbers;
  }

  /// No factor is near 0, so that no element goes unchecked.
  Numbers scattered(Numbers scales, DType dtype) {
    const auto draw = [&] {
      const double uniform = std::ldexp(static_cast<double>(random_() >> 11), -53) - 0.5;
      return uniform + std::copysign(0.5, uniform);
    };
    for (auto& each : scales) each *= std::complex<double>{draw(), dtype == real_type(dtype) ? 0 : draw()};
    return scales;
  }

  AnyArrays moved_results(const Line& line, double step) const {
    Numbers numbers = line.start;
    for (std::size_t at = 0; at < numbers.size(); ++at) numbers[at] += step * line.direction[at];
    AnyArrays primals;
    for (const AnyArray& primal : primals_)
      primals.push_back(primals.size() == line.which ? stored_like(primal, numbers) : primal.copy());
    AnyArrays results = (*this)(std::move(primals));
    if (!std::ranges::equal(results, weights_, {}, count_of, count_of))
      throw ShapeError("check_gradient: the results change their shape when the primals move a little");
    return results;
  }

  double difference(const Line& line, double step) const {
    const AnyArrays ahead = moved_results(line, step), behind = moved_results(line, -step);
    double sum = 0;
    for (std::size_t result = 0; result < ahead.size(); ++result) {
      Numbers change = on_host(ahead[result]);
      std::ranges::transform(change, on_host(behind[result]), change.begin(), std::minus());
      sum += paired(host_weights_[result], change);
    }
    return sum / (2 * step);
  }

  /// Long steps err by curvature and kinks, and short ones by rounding. The best agrees with the one before.
  Estimate best_difference(const Line& line, double precision) const {
    Estimate best;
    double step = 4 * std::cbrt(precision), before = difference(line, step);
    for (int shortening = 0; shortening < 4; ++shortening) {
      step /= 4;
      const double slope = difference(line, step);
      const double error = std::abs(slope - std::exchange(before, slope)) + precision * size_ / step;
      if (error < best.error) best = {slope, error};
    }
    return best;
  }

  double forward_slope(std::size_t which, const AnyArray& tangent) const {
    AnyArrays tangents;
    for (const AnyArray& primal : primals_) {
      tangents.push_back(tangents.size() == which
                             ? tangent
                             : make_full(primal.shape(), {DType::int64, 0}, primal.dtype(), primal.device()));
    }
    double sum = 0;
    const Differentiated found = jvp_arrays(*this, primals_, tangents, call_);
    for (std::size_t result = 0; result < weights_.size(); ++result)
      sum += paired(host_weights_[result], on_host(found.derivatives.at(result)));
    return sum;
  }

  ArrayFunction function_;
  AnyArrays primals_;
  const GradientCheckOptions& options_;
  const Differentiation& call_;
  std::mt19937_64& random_;
  AnyArrays weights_;  ///< random ones, which make one number of the results
  std::vector<Numbers> host_weights_;
  AnyArrays cotangents_;
  double precision_ = 0;  ///< of the coarsest result
  double size_ = 0;       ///< of the weighted results, for their rounding error
};

}  // namespace

void check_gradient_arrays(ArrayFunction function, std::span<const AnyArray> primals,
                           std::span<const std::string> names, const GradientCheckOptions& options,
                           const Differentiation& call) {
  constexpr int directions = 2;
  if (!options.reverse && !options.forward) throw ValueError("check_gradient: there is no mode to check");
  if (primals.empty()) throw ValueError("check_gradient: there is no array to differentiate in");
  std::mt19937_64 random(options.seed);
  for (int round = 0; round < directions; ++round) {
    GradientCheck check(function, primals, options, call, random);
    for (std::size_t which = 0; which < primals.size(); ++which)
      check.check(which, names.empty() ? fmt::format("array {} of the primal", which) : names[which]);
  }
}

}  // namespace offhand::detail
