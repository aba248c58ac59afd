#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/device/shared_library.hpp"

namespace offhand::backends::cuda {

/// Where the CUDA toolkit's libraries may be, if not on the library path.
std::vector<std::string> toolkit_folders();

/// NVIDIA's run-time compiler. Architectures are written as 90 for compute capability 9.0.
class Nvrtc {
 public:
  enum class Output { cubin, ptx };

  /// The newest one that can serve this driver (as 13000 for CUDA 13.0) and card, or a `DeviceError`.
  static Nvrtc find(int driver_version, int architecture);

  /// As 13000 for 13.0.
  int version() const { return version_; }
  /// The newest architecture that it knows and the card runs; 0 if there is none.
  int nearest_architecture(int architecture) const;
  std::string compile(const std::string& source, int architecture, Output output) const;
  /// What the driver should load on this card, from the disk cache if it is there.
  std::string cached_image(const std::string& kernel_name, const std::string& source, int architecture) const;

 private:
  using Program = struct OpaqueProgram*;

  explicit Nvrtc(const runtime::SharedLibrary& library);
  std::vector<std::string> options(int architecture, Output output) const;
  void check(int status, const char* call) const;
  std::string fetch(Program program, int (*get_size)(Program, std::size_t*),
                    int (*get)(Program, char*)) const;

  int version_ = 0;
  std::string identity_;
  std::vector<int> architectures_;

  const char* (*error_string_)(int);
  int (*create_)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  int (*destroy_)(Program*);
  int (*compile_)(Program, int, const char* const*);
  int (*log_size_)(Program, std::size_t*);
  int (*log_)(Program, char*);
  int (*cubin_size_)(Program, std::size_t*);
  int (*cubin_)(Program, char*);
  int (*ptx_size_)(Program, std::size_t*);
  int (*ptx_)(Program, char*);
};

}  // namespace offhand::backends::cuda
