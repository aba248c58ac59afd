// Whole-array arithmetic, then an ordinary function run on every element.
#include <iostream>
#include <offhand/offhand.hpp>

namespace oh = offhand;

void step(oh::Array<float> r, oh::Array<float> a, oh::Array<float> b) {  // handles: by value is fine
  auto i = oh::index<float>(a.shape());                                  // 0, 1, 2... row-major, never stored
  r.assign(a * b - 1 / b + b / (a + i));                                 // one kernel, no transfer, no wait
}

void add_some(oh::Value<double>& v) { v += 5.4321f; }  // an ordinary function

int main() {
  auto a = oh::full({8, 8}, 1.2f), b = oh::full({8, 8}, 2.7f), r = oh::zeros<float>({8, 8});
  step(r, a, b);
  auto first = oh::stats();
  for (int k = 1; k < 100; ++k) {
    step(r, a, b);
    oh::eval(r);  // or else only the last step would run, since each overwrites the one before
  }
  auto last = oh::stats();
  std::cout << r << '\n';  // 5.11963 4.0969 3.71338 ... 2.91169
  std::cout << "99 more steps: " << last.kernels_launched - first.kernels_launched << " launches, "
            << last.kernels_compiled - first.kernels_compiled << " compiles, "
            << last.bytes_to_device + last.bytes_to_host << " bytes moved\n";

  void (*callback)(oh::Value<double>&) = add_some;  // chosen at run time, still inlined
  auto v = oh::full({10'000}, 1.2345);
  oh::for_each([&](auto& x) { oh::loop(1000, [&](auto) { callback(x); }); }, v);
  std::cout << v(0).item() << '\n';  // 5433.33
}
