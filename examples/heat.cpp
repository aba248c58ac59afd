// Heat spreads over a plate with cold edges for 10,000 steps, each one kernel, with nothing else happening.
#include <cmath>
#include <iostream>
#include <numbers>
#include <offhand/offhand.hpp>
#include <utility>

namespace oh = offhand;
using Plate = oh::Array<double>;

constexpr double rate = 0.2;

void step(Plate next, Plate now) {
  const oh::Slice before{0, -2}, inner{1, -1}, after{2};
  auto around = now(before, inner) + now(after, inner) + now(inner, before) + now(inner, after);
  next(inner, inner) = (1 - 4 * rate) * now(inner, inner) + rate * around;
}

int main() {
  // The CPU compiles a kernel as small as this one only after it has run some hundreds of times.
  const int side = 128, steps = 10'000, first_steps = 2'000;
  // One arch of a sine along each axis keeps its shape, and fades by a known factor at each step.
  const double angle = std::numbers::pi / (side - 1);
  const double fading = 1 - 4 * rate * (1 - std::cos(angle));
  const Plate start =
      oh::sin(angle * oh::index<double>({side, 1})) * oh::sin(angle * oh::index<double>({side}));

  Plate now = start.copy(), next = oh::zeros_like(start);
  oh::Stats early;
  for (int done = 0; done < steps; ++done) {
    if (done == first_steps) early = oh::stats();
    step(next, now);
    std::swap(now, next);
  }
  oh::sync();
  const oh::Stats late = oh::stats();

  const auto launches = late.kernels_launched - early.kernels_launched;
  const auto compiles = late.kernels_compiled - early.kernels_compiled;
  const auto moved = late.bytes_to_device + late.bytes_to_host - early.bytes_to_device - early.bytes_to_host;
  const auto growth = late.peak_bytes - early.peak_bytes;
  const double error = oh::max(oh::abs(now - std::pow(fading, steps) * start)).item();
  std::cout << "the last " << steps - first_steps << " steps: " << launches << " launches, " << compiles
            << " compiles, " << moved << " bytes moved, " << growth << " more bytes of memory\n"
            << "the largest error is " << error << '\n';
  return error < 1e-10 && launches == steps - first_steps && compiles == 0 && moved == 0 && growth == 0 ? 0
                                                                                                        : 1;
}
