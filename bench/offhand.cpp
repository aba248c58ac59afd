// Offhand's side of every row, on the public interface and as a user would write it.
#include <fstream>
#include <offhand/offhand.hpp>
#include <tuple>

#include "harness.hpp"
#include "programs.hpp"

namespace {

namespace oh = offhand;
namespace programs = bench::programs;
using bench::Job;
using Floats = oh::Array<float>;
using Ints = oh::Array<std::int32_t>;
using oh::Slice;

Floats formula(Floats a, Floats b) { return a * b - 1 / b + b / (a + oh::index<float>(a.shape())); }

Ints add_s32(Ints a, Ints b) { return a + b; }

auto black_scholes(Floats spots, Floats strikes, Floats terms) {
  using Real = oh::Value<float>;
  using bench::interest_rate, bench::volatility;
  auto price = [](Real spot, Real strike, Real years) {
    auto normal = [](Real x) { return 0.5f + 0.5f * oh::erf(x * 0.70710678f); };
    Real spread = volatility * oh::sqrt(years);
    Real d1 = (oh::log(spot / strike) + (interest_rate + 0.5f * volatility * volatility) * years) / spread;
    Real discounted = strike * oh::exp(-interest_rate * years);
    Real call = spot * normal(d1) - discounted * normal(d1 - spread);
    return std::tuple{call, call - spot + discounted};
  };
  return oh::map(price, spots, strikes, terms);
}

Floats distance(Floats a, Floats b) { return oh::sum((a - b) * (a - b)); }

Floats column_sum(Floats a) { return oh::sum(a, {.axes = {0}}); }

Floats row_sum(Floats a) { return oh::sum(a, {.axes = {1}}); }

Floats softmax(Floats a) {
  auto weights = oh::exp(a - oh::max(a, {.axes = {1}, .keepdims = true}));
  return weights / oh::sum(weights, {.axes = {1}, .keepdims = true});
}

Floats normalise(Floats a) {
  auto centred = a - oh::mean(a, {.axes = {1}, .keepdims = true});
  return centred / oh::sqrt(oh::mean(centred * centred, {.axes = {1}, .keepdims = true}) + 1e-5f);
}

Floats scan(Floats a) { return oh::cumulative_sum(a * a); }

Floats row_scan(Floats a) { return oh::cumulative_sum(a * a, {.axis = 1}); }

Floats column_scan(Floats a) { return oh::cumulative_sum(a * a, {.axis = 0}); }

Floats stencil(Floats a) {
  Slice before{0, -2}, middle{1, -1}, after{2};
  return 0.25f * (a(before, middle) + a(after, middle) + a(middle, before) + a(middle, after));
}

Floats transpose_add(Floats a, Floats b) { return a + oh::transpose(b); }

Floats sort(Floats a) { return oh::sort(a); }

oh::Array<std::int64_t> histogram(Ints a) { return oh::bincount(a, {.length = bench::histogram_bins}); }
template <class T>
oh::Array<T> product(oh::Array<T> a, oh::Array<T> b) {
  return oh::matmul(a, b);
}

void add_some(oh::Value<double>& value) { value += bench::callback_step; }
void (*volatile chosen_at_run_time)(oh::Value<double>&) = add_some;

oh::Array<double> callback(Floats start, std::int64_t rounds) {
  auto values = oh::cast<double>(start);
  oh::for_each([&](auto& x) { oh::loop(rounds, [&](auto) { chosen_at_run_time(x); }); }, values);
  return values;
}

Floats sparse_product(Ints starts, Ints columns, Floats entries, Floats x) {
  auto row = [&](oh::Value<std::int32_t> begin, oh::Value<std::int32_t> end) {
    oh::Value<float> total = 0.0f;
    oh::loop(begin, end, [&](auto k) { total += entries.at(k) * x.at(columns.at(k)); });
    return total;
  };
  return oh::map(row, starts(Slice{0, -1}), starts(Slice{1}));
}

Ints chain(Ints a, std::int64_t length) {
  for (std::int64_t k = 0; k < length; ++k) a = a + 1;
  return a;
}

// Long kernels, whose first call is timed.

Floats unrolled(Floats a, std::int64_t length) {
  const auto function = [=](auto x) {
    for (std::int64_t k = 0; k < length; ++k) x = x * 0.5f + 1;
    return x;
  };
  return oh::map(function, a);
}

Floats branches(Floats a, std::int64_t length) {
  const auto function = [=](auto x) {
    auto y = x;
    for (std::int64_t k = 0; k < length; ++k)
      oh::when(x > 0.5f + static_cast<float>(k % 64) / 64, [&] { y = y * 0.5f + x; });
    return y;
  };
  return oh::map(function, a);
}

Floats taps(Floats x, std::int64_t length) {
  const std::int64_t n = x.size() - length;
  auto y = oh::zeros<float>({n});
  for (std::int64_t k = 0; k < length; ++k) y = y + x(Slice{k, k + n}) * 0.5f;
  return y;
}

// Inputs are stored before anything is timed, so that no kernel can fuse with their making.

template <class T>
oh::Array<T> stored(const oh::Array<T>& values, std::int64_t offset = 0) {
  auto view = oh::empty<T>({values.size() + offset})(Slice{offset});
  view.assign(oh::reshape(values, {values.size()}));
  return oh::reshape(view, values.shape());
}

oh::Array<std::uint32_t> top_bits(const oh::Shape& shape, std::uint32_t seed, std::uint32_t count) {
  return bench::random_bits(oh::index<std::uint32_t>(shape), seed) >> (31 - count);
}

Floats uniform(const oh::Shape& shape, std::uint32_t seed, std::int64_t offset = 0) {
  return stored(oh::cast<float>(top_bits(shape, seed, 23)) * 0x1p-23f + 0.5f, offset);
}

Floats vector(const Job& job, std::uint32_t seed) { return uniform({job.size()}, seed, job.offset); }

Floats matrix(const Job& job, std::uint32_t seed) {
  return uniform({job.rows, job.columns}, seed, job.offset);
}

oh::Array<oh::bfloat16> short_matrix(const Job& job, std::uint32_t seed) {
  return stored(oh::cast<oh::bfloat16>(matrix(job, seed)), job.offset);
}

Ints integers(const Job& job, std::uint32_t seed, std::uint32_t bits) {
  return stored(oh::cast<std::int32_t>(top_bits({job.size()}, seed, bits)), job.offset);
}

Ints row_starts(const Job& job) {
  oh::Shape shape{job.rows + 1};
  return stored(oh::cast<std::int32_t>(oh::index<std::uint32_t>(shape) * 16 + top_bits(shape, 3, 3)));
}

Ints band_columns(const Job& job) {
  oh::Shape shape{bench::sparse_entries(job)};
  return stored(
      oh::cast<std::int32_t>((oh::index<std::uint32_t>(shape) / 16 + top_bits(shape, 4, 10)) % job.rows));
}

void report_memory() {
  bench::report_figure("peak_bytes", static_cast<double>(oh::stats().peak_bytes));
  // Not getrusage, whose peak starts at that of the parent process.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    double kibibytes = 0;
    if (word == "VmHWM:" && status >> kibibytes) bench::report_figure("peak_resident", kibibytes * 1024);
  }
}

template <class T>
void finish(const oh::Array<T>& output, bool report) {
  oh::eval(output);
  if (!report) return;
  report_memory();
  auto flat = oh::reshape(output, {output.size()});
  bench::report_samples(flat.size(), [&](std::int64_t position) { return flat(position).item(); });
}

void finish(const std::tuple<Floats, Floats>& outputs, bool report) {
  const auto& [first, second] = outputs;
  oh::eval(first, second);
  if (!report) return;
  finish(first, report);
  finish(second, report);
}

template <class Function, class... Inputs>
bench::Call timed(Function function, Inputs... inputs) {
  oh::eval(oh::empty<float>({1}));  // opens the device for a job with no inputs
  oh::sync();
  return [=, before = oh::stats().kernels_compiled](bool report) {
    if (report) bench::report_figure("compiles", static_cast<double>(oh::stats().kernels_compiled - before));
    finish(function(inputs...), report);
  };
}

// Seeds and shapes are those of reference.py.
const bench::Workloads workloads = {
    {"formula", [](auto& job) { return timed(formula, vector(job, 1), vector(job, 2)); }},
    {"add_s32", [](auto& job) { return timed(add_s32, integers(job, 1, 30), integers(job, 2, 30)); }},
    {"black_scholes",
     [](auto& job) { return timed(black_scholes, vector(job, 1), vector(job, 2), vector(job, 3)); }},
    {"distance", [](auto& job) { return timed(distance, vector(job, 1), vector(job, 2)); }},
    {"column_sum", [](auto& job) { return timed(column_sum, matrix(job, 1)); }},
    {"row_sum", [](auto& job) { return timed(row_sum, matrix(job, 1)); }},
    {"softmax", [](auto& job) { return timed(softmax, matrix(job, 1)); }},
    {"normalise", [](auto& job) { return timed(normalise, matrix(job, 1)); }},
    {"stencil", [](auto& job) { return timed(stencil, matrix(job, 1)); }},
    {"histogram", [](auto& job) { return timed(histogram, integers(job, 1, 8)); }},
    {"transpose_add",
     [](auto& job) {
       return timed(transpose_add, matrix(job, 1), uniform({job.columns, job.rows}, 2, job.offset));
     }},
    {"sort", [](auto& job) { return timed(sort, vector(job, 1)); }},
    {"matmul", [](auto& job) { return timed(product<float>, matrix(job, 1), matrix(job, 2)); }},
    {"matmul_bf16",
     [](auto& job) { return timed(product<oh::bfloat16>, short_matrix(job, 1), short_matrix(job, 2)); }},
    {"scan", [](auto& job) { return timed(scan, vector(job, 1)); }},
    {"row_scan", [](auto& job) { return timed(row_scan, matrix(job, 1)); }},
    {"column_scan", [](auto& job) { return timed(column_scan, matrix(job, 1)); }},
    {"row_sort", [](auto& job) { return timed(sort, matrix(job, 1)); }},
    {"callback", [](auto& job) { return timed(callback, uniform({job.rows}, 1), job.columns); }},
    {"sparse_product",
     [](auto& job) {
       return timed(sparse_product, row_starts(job), band_columns(job),
                    uniform({bench::sparse_entries(job)}, 1), uniform({job.rows}, 2));
     }},
    {"heat", [](auto& job) { return timed(programs::heat, stored(programs::rippled_plate(job.rows))); }},
    {"k_means", [](auto& job) { return timed(programs::k_means, matrix(job, 1)); }},
    {"n_body", [](auto& job) { return timed(programs::n_body, matrix(job, 1)); }},
    {"mandelbrot", [](auto& job) { return timed(programs::mandelbrot, job.rows); }},
    {"unrolled", [](auto& job) { return timed(unrolled, uniform({job.rows}, 1), job.columns); }},
    {"branches", [](auto& job) { return timed(branches, uniform({job.rows}, 1), job.columns); }},
    {"taps", [](auto& job) { return timed(taps, uniform({job.rows + job.columns}, 1), job.columns); }},
    {"chain",
     [](auto& job) { return timed(chain, integers({.rows = job.rows, .columns = 1}, 1, 30), job.columns); }},
};

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv, workloads, [] { oh::sync(); });
}
