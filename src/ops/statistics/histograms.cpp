// Histograms of values. An element's bin is always settled by comparing it with the edges themselves.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "offhand/detail/rearranging.hpp"
#include "offhand/sorting.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/indexing/histogram.hpp"
#include "ops/registry/topic.hpp"
#include "ops/statistics/statistics.hpp"

namespace offhand::ops {
namespace {

using detail::Reduction;

constexpr const char* bad_range =
    "the range must be finite (give one if the data has NaN), not falling, and wide enough for that many "
    "bins";

Expr rises(const Context& context, const AnyArray& edges, bool strictly) {
  const Expr earlier(context, sliced(edges, 0, {.stop = -1})), later(context, sliced(edges, 0, {.start = 1}));
  return strictly ? earlier < later : ~precedes(later, earlier);
}

/// NumPy's `linspace`, with its roundings. The table is made on the host, so the device needs no float64.
AnyArray even_edges(const Context& context, double low, double high, std::int64_t count, DType type,
                    Device device) {
  const double margin = low == high ? 0.5 : 0;
  const double first = low - margin, last = high + margin;
  const double step = (last - first) / static_cast<double>(count);
  const auto bytes = static_cast<std::size_t>(size_of(type));
  std::vector<std::byte> table(static_cast<std::size_t>(count + 1) * bytes);
  double previous = -HUGE_VAL;
  for (std::int64_t at = 0; at <= count; ++at) {
    const Scalar edge =
        cast_number(scalar_of(at == count ? last : static_cast<double>(at) * step + first), type);
    if (!std::isfinite(real_of(edge)) || real_of(edge) <= previous) {
      throw detail::ValueError(
          fmt::format("{}: {}, but is [{}, {}] for {}", context.name, bad_range, low, high, count));
    }
    previous = real_of(edge);
    std::memcpy(&table[static_cast<std::size_t>(at) * bytes], &edge.real, bytes);
  }
  return detail::make_from_host(table.data(), count + 1, {count + 1}, type, device);
}

/// The same on the device, in the type of the ends.
AnyArray even_edges(const Context& context, const Expr& low, const Expr& high, std::int64_t count, DType type,
                    Device device) {
  const DType real = low.dtype();
  const Expr margin = (low == high).to(real) * 0.5;
  const Expr first = low - margin, last = high + margin;
  Expr step = (last - first) / count;
  // Vulkan's division may be a few units off. Its exact remainder rounds it as IEEE does.
  if (real == DType::float32) step = step + fma(-step, count, last - first) / count;
  const Expr at(context, detail::make_index({count + 1}, DType::int64, device));
  const Expr edges = where(at == count, last, at.to(real) * step + first).to(type);
  const Expr are_valid = rises(context, edges.array(), true) & isfinite(first) & isfinite(last);
  return checked(context, edges, are_valid, bad_range).array();
}

/// Each element's bin, or their count if it is in none. The last bin has both its edges.
Expr bin_of(const Context& context, const AnyArray& x, const Bins& bins) {
  const std::int64_t count = bins.edges.size() - 1;
  const DType type = widened(bins.are_even ? bins.edges.dtype() : common_type(context, {x, bins.edges}));
  const AnyArray edges = in_type(bins.edges, type, context.name);
  const auto edge = [&](std::int64_t at) {
    return Expr(context, detail::view_subscripted(edges, std::array{detail::Subscript(at)}));
  };
  return map_exprs(context, {Expr(context, x).to(type), edge(0), edge(-1)}, [&](Exprs own) {
    const Expr &value = own[0], &first = own[1], &last = own[2];
    const Expr is_inside = (value >= first) & (value <= last);
    if (!bins.are_even) {
      const auto is_past = [&](const Expr& at) { return element_at(context, edges, {at + 1}) <= value; };
      return where(is_inside, count_passing(context, count - 1, is_past), count);
    }
    // Rounding may leave the estimate one off.
    const Expr scaled = where(is_inside, (value - first) / (last - first) * count, 0);
    const Expr guess = minimum(scaled.to(count < INT32_MAX / 2 ? DType::int32 : DType::int64), count - 1);
    const Expr bin = guess - (value < element_at(context, edges, {guess})).to(guess.dtype()) +
                     (value >= element_at(context, edges, {guess + 1})).to(guess.dtype());
    return where(is_inside, minimum(bin, count - 1), count);
  });
}

/// Of the weights' type, and int64 without them.
Expr totals_of(const Context& context, const AnyArray& bins, std::int64_t count, const Weights& weights) {
  const auto total = [&](const AnyArray* amounts, DType type) {
    return Expr(context, sliced(histogram(bins, amounts, count + 1, type, context.name), 0, {.stop = count}));
  };
  if (!weights) return total(nullptr, DType::int64);
  if (!is_complex(weights->dtype())) return total(&*weights, weights->dtype());
  const Expr all(context, *weights);
  const AnyArray reals = real(all).array(), imaginaries = imag(all).array();
  return Expr::apply(Op::make_complex, {total(&reals, reals.dtype()), total(&imaginaries, reals.dtype())});
}

}  // namespace

Bins bins_for(const Context& context, const AnyArray& x, const Expr& bins, const BinRange& range,
              BinRule rule) {
  expect_ordered(x.dtype(), context.name);
  if (!bins.is_number()) {
    const AnyArray edges = bins.array();
    if (edges.shape().size() != 1 || edges.size() == 0) {
      throw ShapeError(fmt::format("{}: the edges need one axis that is not empty, but have shape {}",
                                   context.name, to_string(edges.shape())));
    }
    return {checked(context, bins, rises(context, edges, false), "the edges must increase monotonically")
                .array()};
  }
  if (!is_integer(bins.dtype()))
    throw detail::TypeError(fmt::format("{}: the number of bins must be an integer", context.name));

  const auto end = [&](const std::optional<Expr>& given, Reduction how) {
    if (given && !given->is_number() && given->array().size() != 1)
      throw ShapeError(fmt::format("{}: each end of the range is one number", context.name));
    if (given) return given->is_number() ? *given : Expr(context, detail::view_reshaped(given->array(), {}));
    if (x.size() == 0) return Expr(context, Input(scalar_of(how == Reduction::max ? 1 : 0)));
    return reduced(context, how, {context, x});
  };
  const Expr low = end(range.low, Reduction::min), high = end(range.high, Reduction::max);
  const std::int64_t count =
      rule == BinRule::given
          ? static_cast<std::int64_t>(integer_of(cast_number(bins.input().operand.number, DType::int64)))
          : estimate_bin_count(context, x, low, high, rule);
  if (count < 1)
    throw detail::ValueError(
        fmt::format("{}: the number of bins must be positive, but is {}", context.name, count));
  const DType type = inexact_type(
      detail::common_type(context.promotion, std::array{Input(x), low.input(), high.input()}, context.name));
  check_shape(count, type, context.name);
  // Too many fail here, before the host spends anything on them.
  detail::make_empty({count + 1}, type, x.device());
  const DType ends =
      detail::common_type(context.promotion, std::array{low.input(), high.input()}, context.name);
  if (!low.is_number() || !high.is_number() || inexact_type(ends) != DType::float64)
    return {
        even_edges(context, low.to(inexact_type(ends)), high.to(inexact_type(ends)), count, type, x.device()),
        true};
  const double first = real_of(low.input().operand.number), last = real_of(high.input().operand.number);
  const bool has_width = std::isfinite(real_of(cast_number(scalar_of(last - first), widened(type))));
  return {even_edges(context, first, last, count, type, x.device()), has_width};
}

AnyArray count_in_bins(const Context& context, std::span<const AnyArray> coordinates,
                       std::span<const Bins> bins, const Weights& weights, bool density) {
  Shape shape;
  for (std::size_t axis = 0; axis < bins.size(); ++axis) {
    for (const Shape& other : {coordinates[axis].shape(), weights.value_or(coordinates[0]).shape()}) {
      if (other == coordinates[0].shape()) continue;
      throw ShapeError(fmt::format("{}: the coordinates and weights need the same shape, but have {} and {}",
                                   context.name, to_string(coordinates[0].shape()), to_string(other)));
    }
    shape.push_back(bins[axis].edges.size() - 1);
  }
  check_shape(shape, DType::complex128, context.name);
  const std::int64_t count = element_count(shape);

  const DType index = count < INT32_MAX / 2 ? DType::int32 : DType::int64;
  Expr bin(context, detail::make_full(coordinates[0].shape(), scalar_of(0), index, coordinates[0].device()));
  for (std::size_t axis = 0; axis < bins.size() && count > 0; ++axis) {
    const Expr own = bin_of(context, coordinates[axis], bins[axis]).to(index);
    bin = axis == 0 && bins.size() == 1
              ? own
              : where((bin == count) | (own == shape[axis]), count, bin * shape[axis] + own);
  }
  Expr totals(context, detail::view_reshaped(totals_of(context, bin.array(), count, weights).array(), shape));
  if (!density) return converted(totals.array(), totals.dtype(), context.name);

  const DType own = widened(inexact_type(bins[0].edges.dtype()));
  const DType real = context.promotion == detail::Promotion::numpy ? DType::float64 : own;
  totals = totals.to(is_complex(totals.dtype()) ? detail::complex_type(real) : real);
  const Expr all = reduced(context, Reduction::sum, totals);
  for (std::size_t axis = 0; axis < bins.size(); ++axis) {
    Shape along = shape;
    for (std::size_t other = 0; other < along.size(); ++other) along[other] = other == axis ? shape[axis] : 1;
    totals = totals /
             Expr(context, detail::view_reshaped(detail::diff_array(bins[axis].edges, 0, 1), along)).to(real);
  }
  return (totals / all).array();
}

AnyArray digitize(const Context& context, const AnyArray& x, const AnyArray& edges, bool right) {
  const DType type = common_type(context, {x, edges});
  if (is_complex(type)) throw detail::TypeError(fmt::format("{}: needs real numbers", context.name));
  if (edges.shape().size() != 1) {
    throw ShapeError(fmt::format("{}: the edges need one axis, but have shape {}", context.name,
                                 to_string(edges.shape())));
  }
  const AnyArray reversed = detail::view_flipped(edges, 0);
  const Expr rising = reduced(context, Reduction::all, rises(context, edges, false));
  const Expr falling = reduced(context, Reduction::all, rises(context, reversed, false));
  const AnyArray table = checked(context, where(rising, Expr(context, edges), Expr(context, reversed)),
                                 rising | falling, "the edges must be monotonically increasing or decreasing")
                             .array();
  const Expr places(context, detail::searchsorted_array(table, x, type, {right ? Side::left : Side::right}));
  return where(rising, places, edges.size() - places).array();
}

}  // namespace offhand::ops
