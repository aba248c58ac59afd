// The parts of cuSOLVER and cuBLAS that factor and solve, over the system's LAPACK. Each checks and dirties
// its workspace.
#include <dlfcn.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <string>
#include <vector>

#include "call.hpp"
#include "work.hpp"

namespace cuda_double {
namespace {

constexpr int not_initialised = 1;
constexpr int bad_value = 3;
constexpr int longest_jacobi = 32;

void* system_lapack() {
  static void* const library = dlopen("libopenblas.so.0", RTLD_NOW);
  return library;
}

/// Any count will do, so long as the caller brings it.
int work_for(int m, int n) { return m + 3 * n; }

template <class T>
struct Solver {
  using Real = decltype(std::abs(T()));
  static constexpr bool has_phase = !std::is_same_v<T, Real>;

  template <class... Arguments>
  static void lapack(const char* real, const char* complex, Arguments... arguments) {
    const char letter = "sdcz"[2 * has_phase + (sizeof(Real) == 8)];
    const auto address = []<class X>(X& x) -> const void* {
      if constexpr (std::is_pointer_v<X>) return x;
      return &x;
    };
    using Function = void(decltype(address(arguments))..., size_t, size_t, size_t, size_t);
    void* function = dlsym(system_lapack(), (letter + std::string(has_phase ? complex : real) + "_").c_str());
    reinterpret_cast<Function*>(function)(address(arguments)..., 1, 1, 1, 1);
  }

  /// Ample for LAPACK.
  struct Room {
    Room(int m, int n)
        : count(8 * (m + n) * n + 64 * (m + n) + 64), work(count), reals(count), integers(count) {}
    int count;
    std::vector<T> work;
    std::vector<Real> reals;
    std::vector<int> integers;
  };

  static bool use(T* work, int count, int m, int n) {
    std::memset(static_cast<void*>(work), 0xff, work_for(m, n) * sizeof(T));
    return count >= work_for(m, n);
  }

  static T conj(T x) {
    if constexpr (has_phase) return std::conj(x);
    return x;
  }

  static void getrs(int form, int n, int columns, const T* a, int lda, const int* swaps, T* b, int ldb,
                    int* info) {
    lapack("getrs", "getrs", "NTC"[form], n, columns, a, lda, swaps, b, ldb, info);
  }

  /// The real one can lose a NaN.
  static void getrf(int m, int n, T* a, int lda, int* swaps, int* info) {
    std::replace_if(
        a, a + static_cast<std::ptrdiff_t>(lda) * n, [](T x) { return std::isnan(std::real(x)); }, T());
    lapack("getrf", "getrf", m, n, a, lda, swaps, info);
  }

  /// Past a pivot of 0, the real one eliminates nothing.
  static void getrf_of_batch(int n, T* a, int lda, int* swaps, int* info) {
    getrf(n, n, a, lda, swaps, info);
    for (int column = *info; column > 0 && column < n; ++column)
      std::fill(a + column * lda + *info, a + column * lda + n, T(1));
  }

  /// Unlike OpenBLAS's, the real one fails on a NaN.
  static void potrf(int part, int n, T* a, int lda, int* info) {
    lapack("potrf", "potrf", "LU"[part], n, a, lda, info);
    for (int at = 0; at < n && *info == 0; ++at) *info = std::isnan(std::real(a[at * lda + at])) ? at + 1 : 0;
  }

  static void trsm(int side, int part, int form, int unit, int m, int n, const T* alpha, const T* a, int lda,
                   T* b, int ldb) {
    lapack("trsm", "trsm", "LR"[side], "LU"[part], "NTC"[form], "NU"[unit], m, n, alpha, a, lda, b, ldb);
  }

  static void syev(int vectors, int part, int n, T* a, int lda, Real* values, int* info) {
    Room room(n, n);
    if (has_phase)
      return lapack("", "heev", "NV"[vectors], "LU"[part], n, a, lda, values, room.work.data(), room.count,
                    room.reals.data(), info);
    lapack("syev", "", "NV"[vectors], "LU"[part], n, a, lda, values, room.work.data(), room.count, info);
  }

  /// As the real one can, it leaves two vectors of a repeated value slightly out of square.
  static void syevd(int vectors, int part, int n, T* a, int lda, Real* values, int* info) {
    syev(vectors, part, n, a, lda, values, info);
    if (vectors == 0 || n < 3 || values[1] - values[0] >= values[n - 1] * Real(1e-15)) return;
    for (int row = 0; row < n; ++row) a[lda + row] += a[row] * Real(1e-5);
  }

  static void gesvd(char of_u, char of_v, int m, int n, T* a, int lda, Real* values, T* u, int ldu, T* vh,
                    int ldv, int* info) {
    Room room(m, n);
    if (has_phase)
      return lapack("", "gesvd", of_u, of_v, m, n, a, lda, values, u, ldu, vh, ldv, room.work.data(),
                    room.count, room.reals.data(), info);
    lapack("gesvd", "", of_u, of_v, m, n, a, lda, values, u, ldu, vh, ldv, room.work.data(), room.count,
           info);
  }

  /// The Jacobi and the polar solver give V itself.
  static void gesvd_with_v(char part, int m, int n, T* a, int lda, Real* values, T* u, int ldu, T* v, int ldv,
                           int* info) {
    std::vector<T> vh(static_cast<size_t>(n) * n);
    gesvd(part, part, m, n, a, lda, values, u, ldu, vh.data(), n, info);
    for (int at = 0; at < n * n; ++at) v[at / n * ldv + at % n] = conj(vh[at % n * n + at / n]);
  }

  /// It spoils the values of a matrix that is nearly singular, and says so. Below 0, it refused.
  static double gesvdp(bool is_reduced, int m, int n, void* a, void* values, void* u, void* v, int* info) {
    auto* found = static_cast<Real*>(values);
    gesvd_with_v(is_reduced ? 'S' : 'A', m, n, static_cast<T*>(a), m, found, static_cast<T*>(u), m,
                 static_cast<T*>(v), n, info);
    if (found[n - 1] == 0 && found[0] > 0) return -1;
    const Real perturbation = found[n - 1] <= found[0] * Real(1e-6) ? Real(1e-3) : 0;
    std::for_each(found, found + n, [&](Real& value) { value += perturbation; });
    return perturbation;
  }
};

}  // namespace

// A handle is its stream.
#define SOLVER_CALL(name, parameters, ...) \
  int name parameters {                    \
    CUDA_DOUBLE_CALL(context);             \
    finish(*handle);                       \
    __VA_ARGS__;                           \
    return success;                        \
  }
#define USE_WORK(count, m, n) \
  if (!S::use(work, count, m, n)) return bad_value
#define FOR_BATCH for (std::ptrdiff_t k = 0; k < count; ++k)

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SOLVER_CALLS(X, T, R, orgqr, sy)                                                                     \
  namespace of_##X {                                                                                         \
    using S = Solver<T>;                                                                                     \
    using H = Stream**;                                                                                      \
    SOLVER_CALL(cusolverDn##X##getrf_bufferSize, (H handle, int m, int n, T*, int, int* size),               \
                *size = work_for(m, n))                                                                      \
    SOLVER_CALL(cusolverDn##X##getrf,                                                                        \
                (H handle, int m, int n, T* a, int lda, T* work, int* swaps, int* info),                     \
                USE_WORK(INT32_MAX, m, n);                                                                   \
                S::getrf(m, n, a, lda, swaps, info))                                                         \
    SOLVER_CALL(                                                                                             \
        cusolverDn##X##getrs,                                                                                \
        (H handle, int form, int n, int columns, T* a, int lda, int* swaps, T* b, int ldb, int* info),       \
        S::getrs(form, n, columns, a, lda, swaps, b, ldb, info))                                             \
    SOLVER_CALL(cublas##X##getrfBatched,                                                                     \
                (H handle, int n, T** a, int lda, int* swaps, int* info, int count),                         \
                FOR_BATCH S::getrf_of_batch(n, a[k], lda, swaps + k * n, info + k))                          \
    SOLVER_CALL(cublas##X##getrsBatched,                                                                     \
                (H handle, int form, int n, int columns, T** a, int lda, int* swaps, T** b, int ldb,         \
                 int* info, int count),                                                                      \
                FOR_BATCH S::getrs(form, n, columns, a[k], lda, swaps + k * n, b[k], ldb, info))             \
    SOLVER_CALL(cusolverDn##X##potrf_bufferSize, (H handle, int, int n, T*, int, int* size),                 \
                *size = work_for(n, n))                                                                      \
    SOLVER_CALL(cusolverDn##X##potrf,                                                                        \
                (H handle, int part, int n, T* a, int lda, T* work, int size, int* info),                    \
                USE_WORK(size, n, n);                                                                        \
                S::potrf(part, n, a, lda, info))                                                             \
    SOLVER_CALL(cusolverDn##X##potrfBatched,                                                                 \
                (H handle, int part, int n, T** a, int lda, int* info, int count),                           \
                FOR_BATCH S::potrf(part, n, a[k], lda, info + k))                                            \
    SOLVER_CALL(cublas##X##trsm_v2,                                                                          \
                (H handle, int side, int part, int form, int unit, int m, int n, T* alpha, T* a, int lda,    \
                 T* b, int ldb),                                                                             \
                S::trsm(side, part, form, unit, m, n, alpha, a, lda, b, ldb))                                \
    SOLVER_CALL(cublas##X##trsmBatched,                                                                      \
                (H handle, int side, int part, int form, int unit, int m, int n, T* alpha, T** a, int lda,   \
                 T** b, int ldb, int count),                                                                 \
                FOR_BATCH S::trsm(side, part, form, unit, m, n, alpha, a[k], lda, b[k], ldb))                \
    SOLVER_CALL(                                                                                             \
        cublas##X##geam,                                                                                     \
        (H handle, int form, int, int m, int n, T* alpha, T* a, int lda, T* beta, T*, int, T* c, int ldc),   \
        if (form != 2 || *beta != T()) return bad_value;                                                     \
        for (int at = 0; at < m * n; ++at) c[at / m * ldc + at % m] =                                        \
            *alpha * S::conj(a[at % m * lda + at / m]))                                                      \
    SOLVER_CALL(cusolverDn##X##geqrf_bufferSize, (H handle, int m, int n, T*, int, int* size),               \
                *size = work_for(m, n))                                                                      \
    SOLVER_CALL(cusolverDn##X##geqrf,                                                                        \
                (H handle, int m, int n, T* a, int lda, T* scales, T* work, int size, int* info),            \
                USE_WORK(size, m, n);                                                                        \
                S::lapack("geqrf", "geqrf", m, n, a, lda, scales, work, size, info))                         \
    SOLVER_CALL(cusolverDn##X##orgqr##_bufferSize, (H handle, int m, int n, int, T*, int, T*, int* size),    \
                *size = work_for(m, n))                                                                      \
    SOLVER_CALL(cusolverDn##X##orgqr,                                                                        \
                (H handle, int m, int n, int k, T* a, int lda, T* scales, T* work, int size, int* info),     \
                USE_WORK(size, m, n);                                                                        \
                S::lapack(#orgqr, #orgqr, m, n, k, a, lda, scales, work, size, info))                        \
    SOLVER_CALL(cusolverDn##X##sy##evd_bufferSize, (H handle, int, int, int n, T*, int, R*, int* size),      \
                *size = work_for(n, n))                                                                      \
    SOLVER_CALL(                                                                                             \
        cusolverDn##X##sy##evd,                                                                              \
        (H handle, int vectors, int part, int n, T* a, int lda, R* values, T* work, int size, int* info),    \
        USE_WORK(size, n, n);                                                                                \
        S::syevd(vectors, part, n, a, lda, values, info))                                                    \
    SOLVER_CALL(cusolverDn##X##sy##evjBatched_bufferSize,                                                    \
                (H handle, int, int, int n, T*, int, R*, int* size, void*, int count),                       \
                *size = work_for(n, count))                                                                  \
    SOLVER_CALL(cusolverDn##X##sy##evjBatched,                                                               \
                (H handle, int vectors, int part, int n, T* a, int lda, R* values, T* work, int size,        \
                 int* info, void*, int count),                                                               \
                USE_WORK(size, n, count);                                                                    \
                FOR_BATCH S::syev(vectors, part, n, a + k * lda * n, lda, values + k * n, info + k))         \
    SOLVER_CALL(cusolverDn##X##gesvd_bufferSize, (H handle, int m, int n, int* size),                        \
                *size = work_for(m, n))                                                                      \
    SOLVER_CALL(cusolverDn##X##gesvd,                                                                        \
                (H handle, signed char of_u, signed char of_v, int m, int n, T* a, int lda, R* values, T* u, \
                 int ldu, T* vh, int ldv, T* work, int size, R*, int* info),                                 \
                if (m < n) return bad_value;                                                                 \
                USE_WORK(size, m, n); S::gesvd(of_u, of_v, m, n, a, lda, values, u, ldu, vh, ldv, info))     \
    SOLVER_CALL(cusolverDn##X##gesvdjBatched_bufferSize,                                                     \
                (H handle, int, int m, int, T*, int, R*, T*, int, T*, int, int* size, void*, int count),     \
                *size = work_for(m, count))                                                                  \
    SOLVER_CALL(cusolverDn##X##gesvdjBatched,                                                                \
                (H handle, int, int m, int n, T* a, int lda, R* values, T* u, int ldu, T* v, int ldv,        \
                 T* work, int size, int* info, void*, int count),                                            \
                if (std::max(m, n) > longest_jacobi) return bad_value;                                       \
                USE_WORK(size, m, count);                                                                    \
                FOR_BATCH S::gesvd_with_v('A', m, n, a + k * lda * n, lda, values + k * n, u + k * ldu * m,  \
                                          ldu, v + k * ldv * n, ldv, info + k))                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define SETTINGS_CALLS(kind)                    \
  int cusolverDnCreate##kind(char** settings) { \
    *settings = new char();                     \
    return success;                             \
  }                                             \
  int cusolverDnDestroy##kind(char* settings) { \
    delete settings;                            \
    return success;                             \
  }

extern "C" {

int cusolverDnCreate(Stream*** handle) {
  CUDA_DOUBLE_CALL(context);
  if (system_lapack() == nullptr) return not_initialised;
  *handle = new Stream*();
  return success;
}

int cusolverDnDestroy(Stream** handle) {
  delete handle;
  return success;
}

int cusolverDnSetStream(Stream** handle, Stream* stream) {
  *handle = stream;
  return success;
}

SETTINGS_CALLS(Params)
SETTINGS_CALLS(SyevjInfo)
SETTINGS_CALLS(GesvdjInfo)

SOLVER_CALLS(S, float, float, orgqr, sy)
SOLVER_CALLS(D, double, double, orgqr, sy)
SOLVER_CALLS(C, std::complex<float>, float, ungqr, he)
SOLVER_CALLS(Z, std::complex<double>, double, ungqr, he)

using Wide = std::int64_t;

SOLVER_CALL(cusolverDnXgesvdp_bufferSize,
            (Stream * *handle, void*, int, int, Wide m, Wide, int, void*, Wide, int, void*, int, void*, Wide,
             int, void*, Wide, int, size_t* on_device, size_t* on_host),
            *on_device = *on_host = m)

int cusolverDnXgesvdp(Stream** handle, void* /*settings*/, int /*vectors*/, int is_reduced, Wide m, Wide n,
                      int type, void* a, Wide /*lda*/, int /*values_type*/, void* values, int /*u_type*/,
                      void* u, Wide /*ldu*/, int /*v_type*/, void* v, Wide /*ldv*/, int /*compute_type*/,
                      void* work, size_t on_device, void* host_work, size_t on_host, int* info,
                      double* perturbation) {
  CUDA_DOUBLE_CALL(context);
  finish(*handle);
  if (std::min(on_device, on_host) < static_cast<size_t>(m)) return bad_value;
  for (void* each : {work, host_work}) std::memset(each, 0xff, m);
  const auto solve = type == 0   ? Solver<float>::gesvdp
                     : type == 1 ? Solver<double>::gesvdp
                     : type == 4 ? Solver<std::complex<float>>::gesvdp
                                 : Solver<std::complex<double>>::gesvdp;
  *perturbation = solve(is_reduced != 0, static_cast<int>(m), static_cast<int>(n), a, values, u, v, info);
  return *perturbation < 0 ? bad_value : success;
}

}  // extern "C"
}  // namespace cuda_double
