// Discrete Fourier transforms of any length, as in NumPy. Floats of up to 32 bits are transformed in single
// precision, and everything else in double.
#pragma once

#include <cstdint>
#include <optional>

#include "offhand/array.hpp"
#include "offhand/axes.hpp"
#include "offhand/detail/entries/calls.hpp"
#include "offhand/special.hpp"

namespace offhand::fft {

/// The direction that is divided by the number of points. With `ortho`, both are divided by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  /// The axis is first cut, or padded with zeros, to this many points.
  std::optional<std::int64_t> n = {};
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

struct GridOptions {
  /// The points along each of the axes; -1 keeps an extent.
  std::optional<Shape> s = {};
  /// By default all of them, or as many of the last as `s` has lengths.
  Axes axes = Axes::all();
  Norm norm = Norm::backward;
};

}  // namespace offhand::fft

namespace offhand::detail {

template <class T>
using FourierReal =
    std::conditional_t<HalfFloat<T> || real_type(dtype_of<T>) == DType::float32, float, double>;

inline AnyArray call_fourier(std::string_view name, const AnyArray& x, const fft::Options& options) {
  return call_entry(name, {Input(x), options.n ? Argument(*options.n) : Argument(), options.axis,
                           static_cast<std::int64_t>(options.norm)});
}

inline AnyArray call_fourier(std::string_view name, const AnyArray& x, const fft::GridOptions& options) {
  return call_entry(name, {Input(x), options.s ? Argument(*options.s) : Argument(),
                           axes_argument(options.axes), static_cast<std::int64_t>(options.norm)});
}

template <class T, class Options>
auto to_spectrum(std::string_view name, const Array<T>& x, const Options& options) {
  return Array<ComplexOf<FourierReal<T>>>(call_fourier(name, x, options));
}

template <class T, class Options>
auto real_to_spectrum(std::string_view name, const Array<T>& x, const Options& options) {
  static_assert(!Complex<T>, "offhand: this transform needs real numbers; pass real(x), or use fft");
  return to_spectrum(name, x, options);
}

template <class T, class Options>
auto to_real_signal(std::string_view name, const Array<T>& x, const Options& options) {
  static_assert(!HalfFloat<T>, "offhand: convert 16-bit terms with cast<float>(x) first");
  return Array<FourierReal<T>>(call_fourier(name, x, options));
}

inline fft::GridOptions last_two(fft::GridOptions options) {
  if (options.axes.is_all()) options.axes = {-2, -1};
  return options;
}

}  // namespace offhand::detail

namespace offhand::fft {

/// Along one axis.
template <class T>
auto fft(const Array<T>& x, const Options& options = {}) {
  return detail::to_spectrum("fft", x, options);
}
template <class T>
auto ifft(const Array<T>& x, const Options& options = {}) {
  return detail::to_spectrum("ifft", x, options);
}

/// The first `n / 2 + 1` terms for real numbers, and back. Without `n`, `irfft` gives an even count.
template <class T>
auto rfft(const Array<T>& x, const Options& options = {}) {
  return detail::real_to_spectrum("rfft", x, options);
}
template <class T>
auto irfft(const Array<T>& x, const Options& options = {}) {
  return detail::to_real_signal("irfft", x, options);
}

/// The real transform of Hermitian numbers, from their first half, and back.
template <class T>
auto hfft(const Array<T>& x, const Options& options = {}) {
  return detail::to_real_signal("hfft", x, options);
}
template <class T>
auto ihfft(const Array<T>& x, const Options& options = {}) {
  return detail::real_to_spectrum("ihfft", x, options);
}

/// Along several axes. The real ones halve the last that is listed.
template <class T>
auto fftn(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_spectrum("fftn", x, options);
}
template <class T>
auto ifftn(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_spectrum("ifftn", x, options);
}
template <class T>
auto rfftn(const Array<T>& x, const GridOptions& options = {}) {
  return detail::real_to_spectrum("rfftn", x, options);
}
template <class T>
auto irfftn(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_real_signal("irfftn", x, options);
}

/// The same, by default along the last two.
template <class T>
auto fft2(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_spectrum("fftn", x, detail::last_two(options));
}
template <class T>
auto ifft2(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_spectrum("ifftn", x, detail::last_two(options));
}
template <class T>
auto rfft2(const Array<T>& x, const GridOptions& options = {}) {
  return detail::real_to_spectrum("rfftn", x, detail::last_two(options));
}
template <class T>
auto irfft2(const Array<T>& x, const GridOptions& options = {}) {
  return detail::to_real_signal("irfftn", x, detail::last_two(options));
}

/// The frequency of each term, for `n` points that lie `d` apart.
template <class T = double>
Array<T> fftfreq(std::int64_t n, double d = 1, const Placement& placement = {}) {
  return Array<T>(detail::call_entry("fftfreq", {detail::dtype_of<T>, n, d, placement}));
}
template <class T = double>
Array<T> rfftfreq(std::int64_t n, double d = 1, const Placement& placement = {}) {
  return Array<T>(detail::call_entry("rfftfreq", {detail::dtype_of<T>, n, d, placement}));
}

/// Rolled so that frequency 0 is in the middle, and back.
template <class T>
Array<T> fftshift(const Array<T>& x, const Axes& axes = Axes::all()) {
  return Array<T>(detail::call_entry("fftshift", {detail::Input(x), detail::axes_argument(axes)}));
}
template <class T>
Array<T> ifftshift(const Array<T>& x, const Axes& axes = Axes::all()) {
  return Array<T>(detail::call_entry("ifftshift", {detail::Input(x), detail::axes_argument(axes)}));
}

}  // namespace offhand::fft
