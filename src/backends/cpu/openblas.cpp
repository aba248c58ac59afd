#include "backends/cpu/openblas.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "backends/cpu/memory.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/registry.hpp"
#include "runtime/device/shared_library.hpp"
#include "support/log.hpp"
#include "support/machine.hpp"

namespace offhand::backends::cpu {
namespace {

using runtime::MatrixProduct;
using runtime::Region;

constexpr int row_major = 101;
constexpr int as_it_is = 111;
constexpr int transposed = 112;
enum class Threading : int { none, pthreads, openmp };

/// Each caller takes one of its buffers, and the smallest builds have 50.
constexpr int most_callers = 48;
/// In multiplications: some tens of microseconds.
constexpr double multiplications_per_thread = 1 << 19;

/// Real factors are passed by value, and complex ones by address.
template <class Factor>
using Gemm = void(int order, int left_form, int right_form, int rows, int columns, int depth, Factor alpha,
                  const void* left, int left_pitch, const void* right, int right_pitch, Factor beta,
                  void* result, int result_pitch);

class OpenBlas final : public runtime::MatrixLibrary {
 public:
  OpenBlas(const runtime::SharedLibrary& library, ThreadPool& pool) : pool_(pool) {
    library.bind(sgemm_, "cblas_sgemm");
    library.bind(dgemm_, "cblas_dgemm");
    library.bind(cgemm_, "cblas_cgemm");
    library.bind(zgemm_, "cblas_zgemm");
    library.bind(get_threads_, "openblas_get_num_threads");
    library.bind(set_threads_, "openblas_set_num_threads");
    Threading (*get_threading)() = nullptr;
    library.bind(get_threading, "openblas_get_parallel");
    threading_ = get_threading();
  }

  const char* name() const override { return "OpenBLAS"; }

  void multiply(const MatrixProduct& product, Region left, Region right, Region result) override {
    const double work = static_cast<double>(product.rows) * product.columns * product.depth;
    const int wanted = static_cast<int>(
        std::clamp<double>(work * product.count / multiplications_per_thread, 1, pool_.size()));
    // A batch is better shared by product than each product among all threads.
    const bool by_product = threading_ == Threading::pthreads && product.count >= wanted;
    const int callers = by_product ? std::min(wanted, most_callers) : 1;
    // An OpenMP runtime waits for ever for the threads that a fork left behind.
    const bool lost_threads = threading_ == Threading::openmp && getpid() != process_;

    // The count belongs to the whole process, which may use the library too.
    const int previous = get_threads_();
    const DefaultFloatEnvironment environment;
    set_threads(by_product || lost_threads ? 1 : wanted);
    pool_.run(callers, product.count, [&](int, std::int64_t begin, std::int64_t end) {
      for (std::int64_t at = begin; at < end; ++at) {
        const auto matrix = [&](Region region, const runtime::MatrixOrder& order) {
          return pointer_to(region) + at * order.batch_stride * size_of(product.dtype);
        };
        multiply_one(product, matrix(left, product.left), matrix(right, product.right),
                     matrix(result, product.result));
      }
    });
    set_threads(previous);
  }

 private:
  /// This is where it starts its threads, after a fork too.
  void set_threads(int count) const {
    const BlockedSignals blocked;
    set_threads_(count);
  }

  void multiply_one(const MatrixProduct& product, const void* left, const void* right, void* result) const {
    const auto call = [&](auto* gemm, auto one, auto zero) {
      gemm(row_major, product.left.by_columns ? transposed : as_it_is,
           product.right.by_columns ? transposed : as_it_is, product.rows, product.columns, product.depth,
           one, left, product.left.pitch, right, product.right.pitch, zero, result, product.result.pitch);
    };
    switch (product.dtype) {
      case DType::float32: return call(sgemm_, 1.0F, 0.0F);
      case DType::float64: return call(dgemm_, 1.0, 0.0);
      case DType::complex64:
        return call(cgemm_, std::array{1.0F, 0.0F}.data(), std::array{0.0F, 0.0F}.data());
      default: return call(zgemm_, std::array{1.0, 0.0}.data(), std::array{0.0, 0.0}.data());
    }
  }

  ThreadPool& pool_;
  const pid_t process_ = getpid();
  Threading threading_ = Threading::none;
  Gemm<float>* sgemm_ = nullptr;
  Gemm<double>* dgemm_ = nullptr;
  Gemm<const float*>* cgemm_ = nullptr;
  Gemm<const double*>* zgemm_ = nullptr;
  int (*get_threads_)() = nullptr;
  void (*set_threads_)(int) = nullptr;
};

/// On a processor newer than itself, OpenBLAS falls back on its kernels for one of 2004.
bool ignores_wide_vectors([[maybe_unused]] const runtime::SharedLibrary& library) {
#ifdef __x86_64__
  const char* (*core_name)() = nullptr;
  library.bind(core_name, "openblas_get_corename");
  return __builtin_cpu_supports("avx2") && std::string_view(core_name()) == "Prescott";
#else
  return false;
#endif
}

}  // namespace

std::unique_ptr<runtime::MatrixLibrary> open_openblas(ThreadPool& pool, bool has_compiler) {
  // Loading it starts threads, which inherit both.
  const BlockedSignals blocked;
  const DefaultFloatEnvironment environment;
  std::string why_not;
  auto library = runtime::SharedLibrary::open("libopenblas.so.0", {}, &why_not);
  if (library && has_compiler && ignores_wide_vectors(*library)) {
    why_not = "OpenBLAS does not know this processor";
    library.reset();
  }
  if (!library) {
    if (logs(LogTopic::compile)) log(LogTopic::compile, "cpu: matmul uses a generated kernel: " + why_not);
    return nullptr;
  }
  // Its own handler stops its threads at a fork, which would hang a product that is under way.
  runtime::hold_devices_first_at_fork();
  return std::make_unique<OpenBlas>(*library, pool);
}

}  // namespace offhand::backends::cpu
