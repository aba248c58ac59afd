#include "backends/cuda/nvrtc.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>

#include "offhand/errors.hpp"
#include "runtime/cache/disk_cache.hpp"

namespace offhand::backends::cuda {

using runtime::SharedLibrary;

namespace {

std::atomic<bool> is_torn_down = false;

/// Any compile may give NVRTC another static object, and it crashes once one is destroyed. Exit handlers run
/// last to first, so this one comes before those destructors.
void watch_for_teardown() {
  std::atexit([] { is_torn_down = true; });
}

}  // namespace

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  for (const char* root : {static_cast<const char*>(std::getenv("CUDA_HOME")), "/usr/local/cuda"}) {
    if (!root || !*root) continue;
    for (const char* folder : {"/lib64", "/lib"}) folders.push_back(std::string(root) + folder);
  }
  return folders;
}

Nvrtc Nvrtc::find(int driver_version, int architecture) {
  std::string unfit;
  for (const int major : {13, 12}) {
    const auto library = SharedLibrary::open(fmt::format("libnvrtc.so.{}", major), toolkit_folders());
    if (!library) continue;
    if (major > driver_version / 1000) {
      unfit = fmt::format(
          "{} needs a driver for CUDA {}, but this one is for CUDA {}; update the driver or "
          "install NVRTC {}",
          library->path(), major, driver_version / 1000, driver_version / 1000);
      continue;
    }
    Nvrtc nvrtc(*library);
    if (nvrtc.nearest_architecture(architecture) != 0) return nvrtc;
    unfit = fmt::format("{} cannot compile for compute capability {}.{}; install NVRTC 12", library->path(),
                        architecture / 10, architecture % 10);
  }
  if (!unfit.empty()) throw DeviceError(unfit);
  throw DeviceError(
      "NVRTC (libnvrtc.so.13 or libnvrtc.so.12) was not found beside liboffhand.so, on the library path, in "
      "CUDA_HOME or in /usr/local/cuda; install it, or set CUDA_HOME");
}

Nvrtc::Nvrtc(const SharedLibrary& library) {
  library.bind(error_string_, "nvrtcGetErrorString");
  library.bind(create_, "nvrtcCreateProgram");
  library.bind(destroy_, "nvrtcDestroyProgram");
  library.bind(compile_, "nvrtcCompileProgram");
  library.bind(log_size_, "nvrtcGetProgramLogSize");
  library.bind(log_, "nvrtcGetProgramLog");
  library.bind(cubin_size_, "nvrtcGetCUBINSize");
  library.bind(cubin_, "nvrtcGetCUBIN");
  library.bind(ptx_size_, "nvrtcGetPTXSize");
  library.bind(ptx_, "nvrtcGetPTX");

  int (*get_version)(int*, int*) = nullptr;
  library.bind(get_version, "nvrtcVersion");
  int major = 0;
  int minor = 0;
  check(get_version(&major, &minor), "nvrtcVersion");
  version_ = 1000 * major + 10 * minor;

  int (*query)(int*) = nullptr;
  int count = 0;
  library.bind(query, "nvrtcGetNumSupportedArchs");
  check(query(&count), "nvrtcGetNumSupportedArchs");
  architectures_.resize(count);
  library.bind(query, "nvrtcGetSupportedArchs");
  check(query(architectures_.data()), "nvrtcGetSupportedArchs");

  // NVRTC asks the loader for its builtins by bare name, which finds them off the path only once loaded.
  const std::string& path = library.path();
  SharedLibrary::open(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor),
                      {path.substr(0, path.rfind('/'))});

  watch_for_teardown();

  // The version leaves out the patch level.
  struct stat file {};
  stat(path.c_str(), &file);
  identity_ = fmt::format("nvrtc {} {} {}", version_, file.st_size, file.st_mtime);
}

int Nvrtc::nearest_architecture(int architecture) const {
  int nearest = 0;
  for (const int known : architectures_) {
    if (known <= architecture) nearest = std::max(nearest, known);
  }
  return nearest;
}

std::vector<std::string> Nvrtc::options(int architecture, Output output) const {
  std::vector<std::string> options = {
      fmt::format("--gpu-architecture={}_{}", output == Output::cubin ? "sm" : "compute", architecture),
      "--fmad=false",
      "--prec-div=true",
      "--prec-sqrt=true",
      "--ftz=false",
      "--disable-warnings"};
  if (version_ >= 12040) options.emplace_back("--minimal");   // Fewer built-in declarations to parse.
  if (version_ >= 12090) options.emplace_back("--no-cache");  // Offhand has its own.
  return options;
}

std::string Nvrtc::compile(const std::string& source, int architecture, Output output) const {
  if (is_torn_down) {
    throw DeviceError(
        "NVRTC cannot compile a new kernel, because the process is exiting. Compute this array before main "
        "returns, not in an exit handler or a static object's destructor");
  }
  Program program = nullptr;
  check(create_(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr), "nvrtcCreateProgram");
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, destroy_);

  const std::vector<std::string> flags = options(architecture, output);
  std::vector<const char*> pointers;
  for (const std::string& flag : flags) pointers.push_back(flag.c_str());
  const int status = compile_(program, static_cast<int>(pointers.size()), pointers.data());
  watch_for_teardown();
  if (status != 0) {
    throw DeviceError(fmt::format("nvrtcCompileProgram failed with {} ({}): {}", error_string_(status),
                                  status, fetch(program, log_size_, log_).c_str()));
  }
  return output == Output::cubin ? fetch(program, cubin_size_, cubin_) : fetch(program, ptx_size_, ptx_);
}

std::string Nvrtc::cached_image(const std::string& kernel_name, const std::string& source,
                                int architecture) const {
  // The driver finishes the job for a card that is newer than this compiler.
  const int target = nearest_architecture(architecture);
  const Output output = target == architecture ? Output::cubin : Output::ptx;
  std::string key = identity_;
  for (const std::string& flag : options(target, output)) key += " " + flag;
  key += "\n" + source;
  return runtime::cached_compile(kernel_name, key, [&] { return compile(source, target, output); });
}

void Nvrtc::check(int status, const char* call) const {
  if (status != 0)
    throw DeviceError(fmt::format("{} failed with {} ({})", call, error_string_(status), status));
}

std::string Nvrtc::fetch(Program program, int (*get_size)(Program, std::size_t*),
                         int (*get)(Program, char*)) const {
  std::size_t size = 0;
  check(get_size(program, &size), "measuring NVRTC's output");
  std::string bytes(size, '\0');
  check(get(program, bytes.data()), "reading NVRTC's output");
  return bytes;
}

}  // namespace offhand::backends::cuda
