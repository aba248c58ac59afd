// Spheres under a sky, by path tracing. Rays and hits are plain structs of values.
// Usage: path_tracer [SIDE [SAMPLES [PICTURES TO TIME]]]
#include <chrono>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <numbers>
#include <offhand/offhand.hpp>
#include <string>
#include <vector>

namespace oh = offhand;
using Real = oh::Value<float>;
using Vec3 = oh::Vec<float, 3>;

constexpr int bounces = 6;
constexpr float nearest = 1e-3f, farthest = 1e30f;

struct Scene {
  oh::Array<float> centres, radii, colours;  // with a row for each sphere
  oh::Array<int> is_mirror;
  float haze;  // how much whiter the sky is below than above
};

struct Ray {
  Vec3 origin, direction;
};

struct Hit {
  Real distance;
  oh::Value<int> sphere;
};

struct Random {
  oh::Value<std::uint32_t> state;

  Real next() {
    state = state * 747796405u + 2891336453u;
    return oh::cast<float>((state ^ state >> 15u) >> 8u) * 0x1p-24f;
  }
};

Hit first_hit(const Scene& scene, const Ray& ray) {
  Hit hit{farthest, -1};
  oh::loop(static_cast<int>(scene.radii.size()), [&](auto sphere) {
    const Vec3 towards = Vec3(scene.centres[sphere]) - ray.origin;
    const Real along = oh::dot(towards, ray.direction), radius = scene.radii[sphere];
    const Real squared = along * along - oh::dot(towards, towards) + radius * radius;
    oh::continue_if(squared < 0);
    const Real distance = along - oh::sqrt(squared);
    hit = oh::where(distance > nearest && distance < hit.distance, Hit{distance, sphere}, hit);
  });
  return hit;
}

// The normal plus a point on the unit sphere has Lambert's distribution.
Vec3 scattered(const Vec3& normal, Random& random) {
  const Real z = 1 - 2 * random.next(), angle = 2 * std::numbers::pi_v<float> * random.next();
  const Real across = oh::sqrt(1 - z * z);
  const Vec3 sum = normal * 1.0001f + Vec3{across * oh::cos(angle), across * oh::sin(angle), z};
  return sum * (1 / oh::linalg::norm(sum));
}

Vec3 light_along(const Scene& scene, Ray ray, Random& random) {
  Vec3 light, filter(1);
  oh::loop(bounces, [&] {
    const Hit hit = first_hit(scene, ray);
    oh::when(hit.sphere < 0, [&] {
      const Real blue = scene.haze * (ray.direction[1] + 1);
      light = filter * Vec3{1 - blue, 1 - 0.6f * blue, 1};
      oh::break_if(true);
    });
    ray.origin += hit.distance * ray.direction;
    const Vec3 normal = (ray.origin - Vec3(scene.centres[hit.sphere])) * (1 / scene.radii[hit.sphere]);
    filter *= Vec3(scene.colours[hit.sphere]);
    ray.direction = oh::when(
        scene.is_mirror[hit.sphere] != 0,
        [&] { return ray.direction - 2 * oh::dot(ray.direction, normal) * normal; },
        [&] { return scattered(normal, random); });
  });
  return light;
}

// From the origin, along z, with a field of view of 90 degrees.
oh::Array<float> render(const Scene& scene, int side, int samples) {
  const auto pixel = [&](oh::Value<int> row, oh::Value<int> column) {
    Random random{oh::cast<std::uint32_t>(row * side + column) * 2654435761u};
    Vec3 total;
    oh::loop(samples, [&] {
      const Real x = (oh::cast<float>(column) + random.next()) * (2.0f / side) - 1;
      const Real y = 1 - (oh::cast<float>(row) + random.next()) * (2.0f / side);
      const Vec3 ahead{x, y, 1};
      total += light_along(scene, {Vec3(), ahead * (1 / oh::linalg::norm(ahead))}, random);
    });
    return total * (1.0f / samples);
  };
  return oh::map(pixel, oh::index<int>({side, 1}), oh::index<int>({side}));
}

Scene scene_of(const std::vector<float>& rows, float haze) {
  const auto table = oh::reshape(oh::array(rows), {-1, 8});
  return {table(oh::Slice{}, oh::Slice{0, 3}).copy(), table(oh::Slice{}, 3).copy(),
          table(oh::Slice{}, oh::Slice{4, 7}).copy(), oh::cast<int>(table(oh::Slice{}, 7)), haze};
}

// The ground, and a square of 16 balls on it.
Scene balls() {
  std::vector<float> rows = {0, -101, 4, 100, 0.5f, 0.5f, 0.5f, 0};
  for (int k = 0; k < 16; ++k) {
    const float across = static_cast<float>(k % 4), back = std::floor(static_cast<float>(k) / 4);
    rows.insert(rows.end(), {1.2f * across - 1.8f, -0.55f, 2 + 1.2f * back, 0.45f, 0.3f + 0.2f * across,
                             0.9f - 0.2f * back, 0.6f, k % 3 == 0 ? 1.0f : 0.0f});
  }
  return scene_of(rows, 0.25f);
}

int main(int argc, char** argv) {
  const int side = argc > 1 ? std::stoi(argv[1]) : 192, samples = argc > 2 ? std::stoi(argv[2]) : 8;
  const int pictures = argc > 3 ? std::stoi(argv[3]) : 0;
  const Scene scene = balls();
  oh::Array<float> picture = render(scene, side, samples);
  std::cout << "The mean brightness is " << oh::mean(picture).item() << '\n';
  if (pictures > 0) {
    oh::eval(picture = render(scene, side, samples));
    oh::sync();
    const auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < pictures; ++count) oh::eval(picture = render(scene, side, samples));
    oh::sync();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << "Seconds for each picture: " << taken.count() / pictures << '\n';
  }

  const auto bytes = oh::cast<std::uint8_t>(255 * oh::sqrt(picture)).to_vector();
  std::ofstream file("path_tracer.ppm", std::ios::binary);
  file << "P6\n" << side << ' ' << side << "\n255\n";
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));

  // The furnace test: under a white sky, a lone grey ball looks as grey as it is. This one covers pi / 12 of
  // the view.
  const float mean = oh::mean(render(scene_of({0, 0, 2, 1, 0.25f, 0.25f, 0.25f, 0}, 0), 128, 8)).item();
  return file.flush() && std::abs(mean - (1 - 0.75 * std::numbers::pi / 12)) < 2e-3 ? 0 : 1;
}
