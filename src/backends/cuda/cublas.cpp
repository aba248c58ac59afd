#include "backends/cuda/cublas.hpp"

#include <fmt/format.h>

#include <array>

#include "backends/cuda/nvrtc.hpp"
#include "support/log.hpp"

namespace offhand::backends::cuda {
namespace {

using runtime::MatrixProduct;
using runtime::Region;
using runtime::SharedLibrary;

constexpr int allocation_failed = 3;
constexpr int default_algorithm = -1;
constexpr int compute_in_float32 = 68;
/// Unlike the plain form, it keeps TF32 out even under NVIDIA_TF32_OVERRIDE=1.
constexpr int compute_in_pedantic_float32 = 69;
constexpr int compute_in_float64 = 70;
/// Without it, the partial sums of a deep product of halves may be rounded to halves.
constexpr int no_reduced_precision_reduction = 16;

int data_type_of(DType dtype) {
  switch (dtype) {
    case DType::float32: return 0;
    case DType::float64: return 1;
    case DType::float16: return 2;
    case DType::complex64: return 4;
    case DType::complex128: return 5;
    case DType::bfloat16: return 14;
    default: internal_error("cuBLAS was given a type that it lacks");
  }
}

int compute_type_of(DType dtype) {
  if (real_type(dtype) == DType::float64) return compute_in_float64;
  return real_type(dtype) == DType::float32 ? compute_in_pedantic_float32 : compute_in_float32;
}

class Cublas final : public runtime::MatrixLibrary {
 public:
  Cublas(const SharedLibrary& library, std::shared_ptr<Context> context) : context_(std::move(context)) {
    library.bind(status_name_, "cublasGetStatusName");
    library.bind(create_, "cublasCreate_v2");
    library.bind(destroy_, "cublasDestroy_v2");
    library.bind(set_stream_, "cublasSetStream_v2");
    library.bind(set_math_mode_, "cublasSetMathMode");
    library.bind(gemm_, "cublasGemmStridedBatchedEx");
  }

  ~Cublas() override {
    if (handle_ != nullptr) context_->clean_up([&] { destroy_(handle_); });
  }

  void start(StreamHandle stream) {
    const Context::Current current(*context_);
    Handle handle = nullptr;
    check(create_(&handle), "cublasCreate");
    handle_ = handle;
    check(set_stream_(handle_, stream), "cublasSetStream");
    check(set_math_mode_(handle_, no_reduced_precision_reduction), "cublasSetMathMode");
  }

  const char* name() const override { return "cuBLAS"; }

  void multiply(const MatrixProduct& product, Region left, Region right, Region result) override {
    // A complex 1 and a complex 0, which read as real ones too.
    static constexpr std::array<float, 4> singles = {1};
    static constexpr std::array<double, 4> doubles = {1};
    const bool is_double = real_type(product.dtype) == DType::float64;
    const auto factor = [&](std::size_t at) {
      return is_double ? static_cast<const void*>(&doubles[at]) : &singles[at];
    };
    const int type = data_type_of(product.dtype);
    const Context::Current current(*context_);
    // It is column-major, so it computes the transposed result from the operands in the other order.
    check(gemm_(handle_, product.right.by_columns ? 1 : 0, product.left.by_columns ? 1 : 0, product.columns,
                product.rows, product.depth, factor(0), right.address, type, product.right.pitch,
                product.right.batch_stride, left.address, type, product.left.pitch, product.left.batch_stride,
                factor(2), result.address, type, product.result.pitch, product.result.batch_stride,
                product.count, compute_type_of(product.dtype), default_algorithm),
          "cublasGemmStridedBatchedEx");
  }

 private:
  using Handle = struct OpaqueHandle*;

  void check(int status, const char* call) const {
    if (status == 0) return;
    const std::string message = fmt::format("matmul: {} failed with {}", call, status_name_(status));
    if (status == allocation_failed) throw OutOfMemory(message);
    throw DeviceError(message);
  }

  std::shared_ptr<Context> context_;
  Handle handle_ = nullptr;

  const char* (*status_name_)(int) = nullptr;
  int (*create_)(Handle*) = nullptr;
  int (*destroy_)(Handle) = nullptr;
  int (*set_stream_)(Handle, StreamHandle) = nullptr;
  int (*set_math_mode_)(Handle, int) = nullptr;
  int (*gemm_)(Handle, int first_form, int second_form, int m, int n, int k, const void* alpha, Address first,
               int, int, long long, Address second, int, int, long long, const void* beta, Address result,
               int, int, long long, int count, int compute_type, int algorithm) = nullptr;
};

}  // namespace

std::unique_ptr<runtime::MatrixLibrary> open_cublas(std::shared_ptr<Context> context, StreamHandle stream) {
  int driver_version = 0;
  driver().cuDriverGetVersion(&driver_version);
  std::string problem;
  for (const int major : {13, 12}) {
    if (major > driver_version / 1000) continue;
    const auto library = SharedLibrary::open(fmt::format("libcublas.so.{}", major), toolkit_folders());
    if (!library) continue;
    try {
      auto cublas = std::make_unique<Cublas>(*library, context);
      cublas->start(stream);
      return cublas;
    } catch (const DeviceError& error) {
      problem = fmt::format("{} ({})", error.what(), library->path());
    }
  }
  if (!problem.empty()) {
    warn_once("cublas", problem + "; a slower generated kernel multiplies matrices instead");
  } else if (logs(LogTopic::compile)) {
    log(LogTopic::compile, "cuda: matmul uses a generated kernel: no libcublas was found for this driver");
  }
  return nullptr;
}

}  // namespace offhand::backends::cuda
