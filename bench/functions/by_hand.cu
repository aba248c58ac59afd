// The functions of kernels.py, as a CUDA programmer would write them. Each result has a row of `out`.

extern "C" __global__ void mandelbrot(float* __restrict__ out, int count, int side, float pixel) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float x = (i % side) * pixel - 2.25f, y = (i / side) * pixel - 1.5f;
  float re = 0, im = 0;
  int steps = 0;
  for (; steps < ESCAPE_LIMIT && re * re + im * im < 4; ++steps) {
    const float next = re * re - im * im + x;
    im = 2 * re * im + y;
    re = next;
  }
  out[i] = steps;
}

__device__ int wrapped(int cell, int cells, float box, float& shift) {
  shift = cell < 0 ? -box : cell >= cells ? box : 0;
  return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
}

__device__ float3 operator+(float3 u, float3 v) { return {u.x + v.x, u.y + v.y, u.z + v.z}; }
__device__ float3 operator-(float3 u, float3 v) { return {u.x - v.x, u.y - v.y, u.z - v.z}; }
__device__ float3 operator*(float3 u, float3 v) { return {u.x * v.x, u.y * v.y, u.z * v.z}; }
__device__ float3 operator*(float3 u, float by) { return {u.x * by, u.y * by, u.z * by}; }
__device__ float dot(float3 u, float3 v) { return u.x * v.x + u.y * v.y + u.z * v.z; }
__device__ float3 unit(float3 u) { return u * (1 / sqrtf(dot(u, u))); }

__device__ void store(float* out, int count, int i, float3 u) {
  out[i] = u.x;
  out[count + i] = u.y;
  out[2 * count + i] = u.z;
}

extern "C" __global__ void molecular_dynamics(float* __restrict__ out, int count,
                                              const float3* __restrict__ positions,
                                              const int* __restrict__ starts, int cells, float box) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float3 own = positions[i], place = own * (cells / box);
  float3 force = {0, 0, 0}, shift;
  for (int a = int(place.x) - 1; a <= int(place.x) + 1; ++a) {
    const int plane = wrapped(a, cells, box, shift.x);
    for (int b = int(place.y) - 1; b <= int(place.y) + 1; ++b) {
      const int row = wrapped(b, cells, box, shift.y);
      for (int c = int(place.z) - 1; c <= int(place.z) + 1; ++c) {
        const int cell = (plane * cells + row) * cells + wrapped(c, cells, box, shift.z);
        for (int j = starts[cell], end = starts[cell + 1]; j < end; ++j) {
          const float3 apart = own - shift - positions[j];
          const float squared = dot(apart, apart);
          if (j == i || squared >= 6.25f) continue;
          const float inverse = 1 / squared, sixth = inverse * inverse * inverse;
          force = force + apart * (24 * inverse * sixth * (2 * sixth - 1));
        }
      }
    }
  }
  store(out, count, i, force);
}

struct Sphere {
  float3 centre;
  float radius;
  float3 colour;
  float is_mirror;
};

__device__ float draw(unsigned& state) {
  state = state * 747796405u + 2891336453u;
  return ((state ^ state >> 15) >> 8) * 0x1p-24f;
}

extern "C" __global__ void path_tracer(float* __restrict__ out, int count, const Sphere* __restrict__ spheres,
                                       int side, int samples, int sphere_count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  unsigned state = i * 2654435761u;
  float3 total = {0, 0, 0};
  for (int sample = 0; sample < samples; ++sample) {
    const float x = (i % side + draw(state)) * (2.0f / side) - 1;
    const float y = 1 - (i / side + draw(state)) * (2.0f / side);
    float3 origin = {0, 0, 0}, direction = unit({x, y, 1}), colour = {1, 1, 1};
    for (int bounce = 0; bounce < BOUNCES; ++bounce) {
      float nearest = 1e30f;
      int found = -1;
      for (int k = 0; k < sphere_count; ++k) {
        const float3 towards = spheres[k].centre - origin;
        const float along = dot(towards, direction);
        const float squared = along * along - dot(towards, towards) + spheres[k].radius * spheres[k].radius;
        if (squared < 0) continue;
        const float distance = along - sqrtf(squared);
        if (distance > 1e-3f && distance < nearest) nearest = distance, found = k;
      }
      if (found < 0) {
        const float height = 0.25f * (direction.y + 1);
        total = total + colour * float3{1 - height, 1 - 0.6f * height, 1};
        break;
      }
      const Sphere& sphere = spheres[found];
      origin = origin + direction * nearest;
      const float3 normal = (origin - sphere.centre) * (1 / sphere.radius);
      colour = colour * sphere.colour;
      if (sphere.is_mirror != 0) {
        direction = direction - normal * (2 * dot(direction, normal));
      } else {
        const float z = 1 - 2 * draw(state), angle = 6.2831853f * draw(state), across = sqrtf(1 - z * z);
        direction = unit(normal * 1.0001f + float3{across * cosf(angle), across * sinf(angle), z});
      }
    }
  }
  store(out, count, i, total * (1.0f / samples));
}
